//! What each event adds to some slots of a card, for a table with a row for each event.

pub(crate) struct EventRow {
    /// The position of its run among those of the process.
    pub run: usize,
    pub subprocess: i64,
    /// In its file, from 0.
    pub position: u64,
    pub weight: f64,
    /// By slot that is kept, for a weight of one.
    pub shares: Vec<f64>,
}
