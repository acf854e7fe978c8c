//! How far from the collision a decay may lie, and still pass for prompt.

/// In mm. Searches ask their leptons and tracks to point back to the collision at least this well.
const MAX_TRANSVERSE: f64 = 1.0;
/// In mm. Along the beam, a file may give the collision itself no place, so this is well outside any beam spot.
const MAX_LONGITUDINAL: f64 = 300.0;

/// `flight` is x, y and z in mm.
pub(crate) fn is_displaced([x, y, z]: [f64; 3]) -> bool {
    x.hypot(y) > MAX_TRANSVERSE || z.abs() > MAX_LONGITUDINAL
}
