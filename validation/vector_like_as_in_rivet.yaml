# atlas_2210_15413 with the efficiencies of Rivet's routine in place of the library's. Rivet has no isolation for
# electrons and no leptons from taus, and takes any jet with a b hadron for a b-jet, at any η.
format: 1
import: [atlas_2210_15413]
maps:
  tight_by_pt: {edges: [20, 25, 30, 35, 40, 45, 50, 60, .inf], values: [0.785, 0.805, 0.82, 0.83, 0.84, 0.85, 0.875, 0.91]}
  tight_by_eta:
    edges: [0, 0.051, 0.374, 0.72, 0.981, 1.279, 1.468, 1.707, 1.945, 2.207, 2.457, 2.5]
    values: [0.819, 0.855, 0.899, 0.906, 0.9, 0.869, 0.865, 0.873, 0.869, 0.868, 0.859]
attributes:
  loosely_isolated: atlas_track_cone < 0.15
efficiencies:
  b_tag_77: if(n_b > 0, mv2c10_77_for_b(pt), if(n_c > 0, 1 / 5, if(flavour == 15, 1 / 16, 1 / 110)))
  tight_lepton: if(from_tau, 0, electron_reconstruction(pt)) * tight_by_pt(pt) * tight_by_eta(abs(eta)) / 0.85
  medium_lepton: if(from_tau, 0, 0.98) * if(abs(eta) < 0.25, 0.85 / 0.99, 1)
