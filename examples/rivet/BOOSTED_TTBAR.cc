// The two-tag region of the card boosted_ttbar, as a Rivet 4 routine that calls the surrogate.
// TAGCAST_BUNDLE may name another bundle, such as particlenet-top-particles.
#include "Rivet/Analysis.hh"
#include "Rivet/Projections/FastJets.hh"
#include "Rivet/Projections/VisibleFinalState.hh"
#include "tagcast_rivet.hh"

namespace Rivet {
class BOOSTED_TTBAR : public Analysis {
 public:
  RIVET_DEFAULT_ANALYSIS_CTOR(BOOSTED_TTBAR);

  void init() override {
    const char* bundle = getenv("TAGCAST_BUNDLE");
    _tagger = make_shared<tagcast::Surrogate>(bundle ? bundle : "particlenet-top");
    declare(FastJets(VisibleFinalState(Cuts::abseta < 5), JetAlg::ANTIKT, 0.8), "jets");

    const vector<double> edges = {1000, 1400, 1700, 2000, 2300, 13000};
    _members.resize(_tagger->members());
    for (size_t member = 0; member < _members.size(); member++) book(_members[member], "member_" + toString(member), edges);
    book(_mean, "mean", edges);
    book(_outOfDomain, "out_of_domain", edges);
    book(_band, "two_tags", edges);
  }

  void analyze(const Event& event) override {
    const Jets jets = apply<FastJets>(event, "jets").jetsByPt(Cuts::pT > 500 * GeV && Cuts::abseta < 2);
    if (jets.size() < 2 || deltaEta(jets[0], jets[1]) >= 1.5) vetoEvent;
    const double mass = (jets[0].mom() + jets[1].mom()).mass() / GeV;

    // No tag is thrown. The event counts with its chance of two tags, which differs from member to member.
    const auto first = _tagger->above(event, jets[0], "top_score", 0.99);
    const auto second = _tagger->above(event, jets[1], "top_score", 0.99);
    double mean = 0;
    for (size_t member = 0; member < _members.size(); member++) {
      const double chance = first.members[member] * second.members[member];
      _members[member]->fill(mass, chance);
      mean += chance / _members.size();
    }
    _mean->fill(mass, mean);
    if (!first.inDomain || !second.inDomain) _outOfDomain->fill(mass, mean);
  }

  void finalize() override {
    const double eventsPerWeight = 139 * crossSection() / femtobarn / sumW();
    scale(_members, eventsPerWeight);
    scale({_mean, _outOfDomain}, eventsPerWeight);

    // The band is the members' spread in each bin's yield, and not in each event's.
    for (const auto& bin : _mean->bins()) {
      double squares = 0;
      for (const Histo1DPtr& member : _members) squares += sqr(member->bin(bin.index()).sumW() - bin.sumW());
      const double spread = _members.size() > 1 ? sqrt(squares / (_members.size() - 1)) : 0;
      auto& estimate = _band->bin(bin.index());
      estimate.setVal(bin.sumW());
      estimate.setErr({-bin.errW(), bin.errW()}, "stats");
      estimate.setErr({-spread, spread}, "epistemic");
    }
  }

 private:
  shared_ptr<tagcast::Surrogate> _tagger;
  vector<Histo1DPtr> _members;
  Histo1DPtr _mean, _outOfDomain;
  Estimate1DPtr _band;
};
RIVET_DECLARE_PLUGIN(BOOSTED_TTBAR);
}  // namespace Rivet
