//! The largest inputs that are accepted. docs/limits.md lists them for users.

pub(crate) const MIB: usize = 1 << 20;

pub(crate) const LINE_BYTES: usize = 4 * MIB;
/// An event, an NLO group of events, or a file's header.
pub(crate) const EVENT_BYTES: usize = 128 * MIB;
pub(crate) const PARTICLES: usize = 500_000;
/// Clustering is quadratic in dense regions, so it has a limit of its own.
pub(crate) const CLUSTERED_PARTICLES: usize = 50_000;
pub(crate) const WEIGHTS: usize = 10_000;
pub(crate) const GROUP_EVENTS: usize = 1000;
pub(crate) const SUBPROCESSES: usize = 10_000;
pub(crate) const DECOMPRESSION_WINDOW_BYTES: usize = 256 * MIB;

pub(crate) const TABLE_COLUMNS: usize = 10_000;
pub(crate) const JETS_PER_EVENT: usize = 10_000;
/// Numbers held at once, where a table cannot be streamed.
pub(crate) const TABLE_VALUES_IN_MEMORY: usize = 50_000_000;

pub(crate) const YAML_BYTES: usize = 4 * MIB;
pub(crate) const YAML_DEPTH: usize = 32;
pub(crate) const YAML_NODES: usize = 250_000;
pub(crate) const IMPORTS: usize = 100;

pub(crate) const EXPRESSION_BYTES: usize = 10_000;
/// Counted through the variables that an expression names.
pub(crate) const EXPRESSION_DEPTH: usize = 200;
/// The objects that the loops of one expression visit in one event.
pub(crate) const EXPRESSION_STEPS: usize = 50_000_000;
pub(crate) const NESTED_LOOPS: usize = 4;
/// A card's attributes that are defined through one another.
pub(crate) const NESTED_ATTRIBUTES: usize = 12;
/// Pairs, combinations or partitions of one list.
pub(crate) const GROUPS: usize = 100_000;
/// Bins and cut-flow rows of a whole card.
pub(crate) const BINS: usize = 20_000;
/// Of the polynomial in which yields are morphed.
pub(crate) const MORPHED_TERMS: usize = 70;
/// Of data taking, in one card.
pub(crate) const PERIODS: usize = 100;
/// Of a region that is binned in several variables.
pub(crate) const CELLS: usize = 2000;
/// Of a table of counts or of a map.
pub(crate) const CARD_TABLE_ROWS: usize = 100_000;
/// Bins and rows, times members and weight variations.
pub(crate) const TALLY_SUMS: usize = 2_000_000;
/// Pairs of bins that are fitted together, for which the shared Monte Carlo error is kept.
pub(crate) const BIN_PAIRS: usize = 125_000;

pub(crate) const BUNDLE_BYTES: usize = 256 * MIB;
pub(crate) const BUNDLE_FILES: usize = 2000;
pub(crate) const BUNDLE_PATH_BYTES: usize = 255;
pub(crate) const MEMBERS: usize = 1000;
pub(crate) const SURROGATE_INPUTS: usize = 256;
/// Combinations of the values of a bundle's discrete outputs.
pub(crate) const CLASSES: usize = 256;
pub(crate) const TEST_VECTORS: usize = 1000;
/// Those of a card that vary its definitions.
pub(crate) const SYSTEMATICS: usize = 100;
/// In the list of one jet, after its cuts.
pub(crate) const LISTED_PARTICLES: usize = 1024;
/// The jets of a table with lists, and the features of all particles that an encoder is trained on.
pub(crate) const LISTED_JETS: usize = 5_000_000;
pub(crate) const LISTED_VALUES: usize = 2_000_000_000;
pub(crate) const SOLVER_STEPS: usize = 1024;
pub(crate) const DRAWS: usize = 10_000;
/// Each of classes, working points and pT edges.
pub(crate) const CALIBRATION_SLICES: usize = 64;
/// Jets times members, draws and outputs, for one table.
pub(crate) const CALIBRATION_VALUES: usize = 500_000_000;

/// The Hessian is dense.
pub(crate) const MODEL_PARAMETERS: usize = 3000;
pub(crate) const COVARIANCE_BINS: usize = 1000;
pub(crate) const TOYS: u64 = 10_000_000;
pub(crate) const SCAN_POINTS: usize = 10_000;

/// Of one result. The tables and exports have every region.
pub(crate) const PLOTS: usize = 60;

pub(crate) const JSON_BYTES: usize = 256 * MIB;
/// Keys and values of a workspace or of one patch, which are held as a tree.
pub(crate) const JSON_VALUES: usize = 5_000_000;
