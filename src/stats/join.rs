//! One workspace from several that share no events, and a part of one.

use std::collections::HashSet;

use super::workspace::{Config, Effect, Measurement, ParameterSettings, Sample, VERSION, Workspace};

const POI: &str = "mu";
const LUMINOSITY: &str = "lumi";

impl Sample {
    fn scale(&mut self, factor: f64) {
        let mut lists = vec![&mut self.data];
        for modifier in &mut self.modifiers {
            match &mut modifier.effect {
                Effect::Histosys { hi_data, lo_data } => lists.extend([hi_data, lo_data]),
                Effect::Shapesys(errors) | Effect::Staterror(errors) => lists.push(errors),
                _ => {}
            }
        }
        lists.into_iter().flatten().for_each(|events| *events *= factor);
    }
}

impl Workspace {
    fn parameter_names(&self) -> HashSet<String> {
        let samples = self.channels.iter().flat_map(|channel| &channel.samples);
        samples.flat_map(|sample| &sample.modifiers).map(|modifier| modifier.name.clone()).collect()
    }

    pub fn keep_channels(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.channels.retain(|channel| is_kept(&channel.name));
        self.observations.retain(|observation| is_kept(&observation.name));
        let names = self.parameter_names();
        self.measurements[0].config.parameters.retain(|settings| names.contains(&settings.name));
    }

    /// A workspace can have only one `lumi`, so that of each further one becomes a `normsys` of the same size.
    fn replace_luminosity(&mut self) {
        let parameters = &mut self.measurements[0].config.parameters;
        let Some(settings) = parameters.iter_mut().find(|settings| settings.name == LUMINOSITY) else {
            return;
        };
        let first = |numbers: &Option<Vec<f64>>| numbers.iter().flatten().copied().next();
        let is_fixed = settings.fixed == Some(true);
        let centre = first(if is_fixed { &settings.inits } else { &settings.auxdata }).unwrap_or(1.0);
        let error = if is_fixed { 0.0 } else { first(&settings.sigmas).unwrap_or(0.0) / centre };
        *settings = ParameterSettings { name: LUMINOSITY.into(), ..ParameterSettings::default() };
        for sample in self.samples_mut() {
            let luminosity =
                sample.modifiers.iter_mut().find(|modifier| matches!(modifier.effect, Effect::Lumi(_)));
            if let Some(modifier) = luminosity {
                modifier.effect = Effect::Normsys { hi: 1.0 + error, lo: 1.0 - error };
                sample.scale(centre);
            }
        }
    }

    fn has_luminosity(&self) -> bool {
        let samples = self.channels.iter().flat_map(|channel| &channel.samples);
        samples
            .flat_map(|sample| &sample.modifiers)
            .any(|modifier| matches!(modifier.effect, Effect::Lumi(_)))
    }

    /// A workspace without channels, to [`join`](Self::join) others to.
    pub fn empty(measurement: &str) -> Self {
        let config = Config { poi: POI.into(), parameters: Vec::new() };
        let measurements = vec![Measurement { name: measurement.into(), config }];
        Self { channels: Vec::new(), observations: Vec::new(), measurements, version: VERSION.into() }
    }

    /// Adds the channels of `other`. Their names get the `prefix`, and so do those of all parameters that are not
    /// shared, since two searches may well use one name for different things. pyhf allows no slash in it.
    pub fn join(&mut self, mut other: Self, prefix: &str, is_shared: impl Fn(&str) -> bool) {
        if self.has_luminosity() && other.has_luminosity() {
            other.replace_luminosity();
        }
        let (Config { poi, parameters }, keeps_luminosity) =
            (other.measurements[0].config.clone(), other.has_luminosity());
        let prefixed = |name: &str| format!("{prefix}.{name}");
        let renamed = |name: &str| match name {
            _ if name == poi => POI.to_owned(),
            _ if is_shared(name) || name == LUMINOSITY && keeps_luminosity => name.to_owned(),
            _ => prefixed(name),
        };
        for modifier in other.samples_mut().flat_map(|sample| &mut sample.modifiers) {
            modifier.name = renamed(&modifier.name);
        }
        for mut settings in parameters {
            settings.name = renamed(&settings.name);
            let known = &mut self.measurements[0].config.parameters;
            if known.iter().all(|other| other.name != settings.name) {
                known.push(settings);
            }
        }
        for channel in other.channels {
            self.channels.push_mut(channel).name.insert_str(0, &prefixed(""));
        }
        for observation in other.observations {
            self.observations.push_mut(observation).name.insert_str(0, &prefixed(""));
        }
    }
}
