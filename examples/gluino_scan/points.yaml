# Gluino pairs, as docs/generating.md runs them.
format: 1
labels:
  m_gluino: $m_{\tilde g}$ [GeV]
  m_neutralino: $m_{\tilde\chi^0_1}$ [GeV]
defaults: {cross_section: gluino_pair@m_gluino}
compare: {ATLAS observed: atlas_observed.csv}
points:
  - {m_gluino: 1200, m_neutralino: 1}
  - {m_gluino: 1200, m_neutralino: 800}
  - {m_gluino: 1200, m_neutralino: 1100}
  - {m_gluino: 1600, m_neutralino: 800}
  - {m_gluino: 1600, m_neutralino: 1100}
  - {m_gluino: 1600, m_neutralino: 1400}
  - {m_gluino: 2000, m_neutralino: 1}
  - {m_gluino: 2000, m_neutralino: 700}
  - {m_gluino: 2000, m_neutralino: 1000}
  - {m_gluino: 2000, m_neutralino: 1400}
  - {m_gluino: 2300, m_neutralino: 1}
  - {m_gluino: 2300, m_neutralino: 500}
  - {m_gluino: 2500, m_neutralino: 1}
  - {m_gluino: 2500, m_neutralino: 700}
  - {m_gluino: 2500, m_neutralino: 1400}
