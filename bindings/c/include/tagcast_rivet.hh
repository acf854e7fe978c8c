// A tagcast surrogate for Rivet routines. docs/rivet.md describes it.
#ifndef TAGCAST_RIVET_HH
#define TAGCAST_RIVET_HH

#include <memory>
#include <string>
#include <vector>

#include "Rivet/Event.hh"
#include "Rivet/Jet.hh"
#include "tagcast.h"

namespace tagcast {

// The chance that one jet passes a cut.
struct Probability {
  std::vector<double> members;
  // False if the jet is unlike those in training, so that the numbers cannot be trusted.
  bool inDomain = false;
};

class Surrogate {
 public:
  // `bundle` is a folder, an archive, or a name on TAGCAST_PATH or built in.
  explicit Surrogate(const std::string& bundle) : _handle(tagcast_open(bundle.c_str()), tagcast_close) {
    if (!_handle) throw Rivet::Error(tagcast_last_error());
  }

  size_t members() const { return tagcast_members(_handle.get()); }

  // How the jets must be clustered. Nothing here can check that they were.
  std::string jetDefinition() const { return tagcast_jet_definition(_handle.get()); }

  // Each member's probability that the jet's `output` is above `threshold`.
  Probability above(const Rivet::Event& event, const Rivet::Jet& jet, const std::string& output, double threshold) const {
    std::vector<TagcastParticle> record;
    for (const auto& particle : event.genEvent()->particles()) record.push_back(convert(*particle));
    std::vector<size_t> constituents;
    for (const Rivet::Particle& particle : jet.particles()) {
      if (!particle.genParticle()) throw Rivet::Error("a particle of the jet is not in the generator's record; cluster bare particles");
      constituents.push_back(particle.genParticle()->id() - 1);
    }
    Probability found{std::vector<double>(members())};
    if (!tagcast_probabilities(_handle.get(), record.data(), record.size(), constituents.data(), constituents.size(),
                               output.c_str(), threshold, found.members.data(), &found.inDomain))
      throw Rivet::Error(tagcast_last_error());
    return found;
  }

 private:
  // Rivet has brought the event to GeV and mm.
  static TagcastParticle convert(const HepMC3::GenParticle& particle) {
    const HepMC3::FourVector& p = particle.momentum();
    TagcastParticle converted{particle.pid(), particle.status(), -1, {p.px(), p.py(), p.pz(), p.e()}, {0, 0, 0}};
    const auto vertex = particle.production_vertex();
    if (!vertex) return converted;
    // Of several mothers it is the particle's earlier copy, or else the first.
    for (const auto& mother : vertex->particles_in())
      if (converted.mother < 0 || mother->pid() == particle.pid()) converted.mother = mother->id() - 1;
    if (vertex->has_set_position()) {
      const HepMC3::FourVector& start = vertex->position();
      converted.production[0] = start.x();
      converted.production[1] = start.y();
      converted.production[2] = start.z();
    }
    return converted;
  }

  std::shared_ptr<TagcastSurrogate> _handle;
};

}  // namespace tagcast

#endif
