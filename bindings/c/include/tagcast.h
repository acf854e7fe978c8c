/* tagcast's C interface. docs/rivet.md describes it.
 * cbindgen writes this file from bindings/c/src/lib.rs, so make changes there. */

#ifndef TAGCAST_H
#define TAGCAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An open bundle. Threads may share it.
typedef struct TagcastSurrogate TagcastSurrogate;

// A particle of the generator's record.
typedef struct TagcastParticle {
  // The PDG id.
  int32_t id;
  // HepMC's: 1 if stable, and 2 for a hadron or tau that decayed.
  int32_t status;
  // The position of its mother in the record, or -1. Flavour and truth labels are read from the decays.
  int64_t mother;
  // px, py, pz and the energy, in GeV.
  double momentum[4];
  // Where it was produced: x, y and z in mm. As in HepMC, three zeros mean where its mother was produced.
  double production[3];
} TagcastParticle;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why this thread's last call has failed, with a remedy. The text lasts until the thread's next failure.
const char *tagcast_last_error(void);

// Opens a folder, an archive, or a name on `TAGCAST_PATH` or built in. It gives null if that fails.
//
// # Safety
// `bundle` is a string that ends in a zero byte.
struct TagcastSurrogate *tagcast_open(const char *bundle);

// Frees a surrogate, which must not be used again. Null is allowed.
void tagcast_close(struct TagcastSurrogate *surrogate);

// The number of members in its ensemble, or 0 for null.
size_t tagcast_members(const struct TagcastSurrogate *surrogate);

// How its jets must be clustered, as a card would write it. The text lasts for as long as the surrogate does.
const char *tagcast_jet_definition(const struct TagcastSurrogate *surrogate);

// Gives each member's probability that a jet's `output` is above `threshold`, and returns false if that fails.
//
// `record` is the whole event, with the particles that have decayed. `constituents` are the positions in it of the
// jet's particles. `in_domain` becomes false if the jet is unlike those in training, so that the numbers cannot be trusted.
//
// # Safety
// Each array has as many items as its size says, and `members` has room for `tagcast_members(surrogate)`.
bool tagcast_probabilities(const struct TagcastSurrogate *surrogate,
                           const struct TagcastParticle *record,
                           size_t record_size,
                           const size_t *constituents,
                           size_t constituents_size,
                           const char *output,
                           double threshold,
                           double *members,
                           bool *in_domain);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TAGCAST_H */
