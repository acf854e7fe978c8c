//! tagcast's C interface: a surrogate's answer for a jet of an event. `include/tagcast.h` is generated from this file.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tagcast::{Event, Particle, ParticleSurrogate};

/// An open bundle. Threads may share it.
pub struct TagcastSurrogate {
    surrogate: ParticleSurrogate,
    jet_definition: CString,
}

/// A particle of the generator's record.
#[repr(C)]
pub struct TagcastParticle {
    /// The PDG id.
    pub id: i32,
    /// HepMC's: 1 if stable, and 2 for a hadron or tau that decayed.
    pub status: i32,
    /// The position of its mother in the record, or -1. Flavour and truth labels are read from the decays.
    pub mother: i64,
    /// px, py, pz and the energy, in GeV.
    pub momentum: [f64; 4],
    /// Where it was produced: x, y and z in mm. As in HepMC, three zeros mean where its mother was produced.
    pub production: [f64; 3],
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// Keeps an error's message for `tagcast_last_error`. A panic must not unwind into C.
fn attempt<T>(work: impl FnOnce() -> Result<T, String>) -> Option<T> {
    let bug = |_| Err("this is a bug in tagcast; please report it".to_owned());
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(bug)
        .map_err(|message| LAST_ERROR.set(c_text(&message)))
        .ok()
}

/// # Safety
/// `pointer` is null, or a string that ends in a zero byte.
unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, String> {
    if pointer.is_null() {
        return Err(format!("`{what}` is a null pointer"));
    }
    unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| format!("`{what}` is not UTF-8"))
}

/// # Safety
/// `pointer` is null, or has `count` items.
unsafe fn items<'a, T>(pointer: *const T, count: usize, what: &str) -> Result<&'a [T], String> {
    if pointer.is_null() {
        return Err(format!("`{what}` is a null pointer"));
    }
    Ok(unsafe { std::slice::from_raw_parts(pointer, count) })
}

impl From<&TagcastParticle> for Particle {
    fn from(given: &TagcastParticle) -> Self {
        let mut particle = Self::new(given.id, given.status, given.momentum);
        if let Ok(mother) = usize::try_from(given.mother) {
            particle = particle.with_mother(mother);
        }
        if given.production != [0.0; 3] {
            particle = particle.with_production(given.production);
        }
        particle
    }
}

/// Why this thread's last call has failed, with a remedy. The text lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn tagcast_last_error() -> *const c_char {
    LAST_ERROR.with_borrow(|message| message.as_ptr())
}

/// Opens a folder, an archive, or a name on `TAGCAST_PATH` or built in. It gives null if that fails.
///
/// # Safety
/// `bundle` is a string that ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tagcast_open(bundle: *const c_char) -> Option<Box<TagcastSurrogate>> {
    attempt(|| {
        let surrogate =
            ParticleSurrogate::open(unsafe { text(bundle, "bundle") }?).map_err(|error| error.to_string())?;
        Ok(Box::new(TagcastSurrogate { jet_definition: c_text(&surrogate.jet_definition()), surrogate }))
    })
}

/// Frees a surrogate, which must not be used again. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn tagcast_close(surrogate: Option<Box<TagcastSurrogate>>) {
    drop(surrogate);
}

/// The number of members in its ensemble, or 0 for null.
#[unsafe(no_mangle)]
pub extern "C" fn tagcast_members(surrogate: Option<&TagcastSurrogate>) -> usize {
    surrogate.map_or(0, |open| open.surrogate.members())
}

/// How its jets must be clustered, as a card would write it. The text lasts for as long as the surrogate does.
#[unsafe(no_mangle)]
pub extern "C" fn tagcast_jet_definition(surrogate: Option<&TagcastSurrogate>) -> *const c_char {
    surrogate.map_or(c"".as_ptr(), |open| open.jet_definition.as_ptr())
}

/// Gives each member's probability that a jet's `output` is above `threshold`, and returns false if that fails.
///
/// `record` is the whole event, with the particles that have decayed. `constituents` are the positions in it of the
/// jet's particles. `in_domain` becomes false if the jet is unlike those in training, so that the numbers cannot be trusted.
///
/// # Safety
/// Each array has as many items as its size says, and `members` has room for `tagcast_members(surrogate)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tagcast_probabilities(
    surrogate: Option<&TagcastSurrogate>,
    record: *const TagcastParticle,
    record_size: usize,
    constituents: *const usize,
    constituents_size: usize,
    output: *const c_char,
    threshold: f64,
    members: *mut f64,
    in_domain: *mut bool,
) -> bool {
    let work = || {
        let surrogate = &surrogate.ok_or("`surrogate` is a null pointer")?.surrogate;
        if members.is_null() || in_domain.is_null() {
            return Err("`members` or `in_domain` is a null pointer".to_owned());
        }
        let record = unsafe { items(record, record_size, "record") }?;
        let jets = [unsafe { items(constituents, constituents_size, "constituents") }?];
        let event = Event::new(0, 1.0, record.iter().map(Particle::from).collect());
        let found = surrogate.probabilities(&event, &jets, unsafe { text(output, "output") }?, threshold);
        let found = found.map_err(|error| error.to_string())?.remove(0);
        unsafe {
            members.copy_from_nonoverlapping(found.members.as_ptr(), found.members.len());
            in_domain.write(found.in_domain);
        }
        Ok(())
    };
    attempt(work).is_some()
}
