//! Checks a workspace and turns it into a [`StatisticalModel`], with pyhf's defaults.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::interpolation::Exponential;
use super::model::{Constraint, Data, Factor, Parameter, Shift, StatisticalModel, Term};
use super::workspace::{Channel, Effect, MC_ERROR, Modifier, ParameterSettings, Sample, Workspace};
use crate::base::error::{Error, Result, bail, error};
use crate::base::limits;

/// The parameters that the modifiers of one name share.
struct Set<'a> {
    kind: &'static str,
    parameters: Vec<usize>,
    /// For `staterror`, the channels that have had their parameters, and where those start in the set.
    channels: Vec<(&'a str, usize)>,
}

#[derive(Default)]
struct Builder<'a> {
    sets: IndexMap<&'a str, Set<'a>>,
    parameters: Vec<Parameter>,
    auxiliary: Vec<f64>,
}

fn kind_of(effect: &Effect) -> &'static str {
    match effect {
        Effect::Histosys { .. } | Effect::Normsys { .. } => "histosys or normsys",
        Effect::Lumi(_) => "lumi",
        Effect::Normfactor(_) => "normfactor",
        Effect::Shapefactor(_) => "shapefactor",
        Effect::Shapesys(_) => "shapesys",
        Effect::Staterror(_) => "staterror",
    }
}

fn check_lengths(sample: &Sample, bins: usize) -> Result<()> {
    let lists = sample.modifiers.iter().flat_map(|modifier| {
        let lists = match &modifier.effect {
            Effect::Histosys { hi_data, lo_data } => vec![hi_data, lo_data],
            Effect::Shapesys(errors) | Effect::Staterror(errors) => vec![errors],
            _ => Vec::new(),
        };
        lists.into_iter().map(|list| (modifier.name.as_str(), list))
    });
    match [("data", &sample.data)]
        .into_iter()
        .chain(lists)
        .find(|(_, list)| list.len() != bins || list.iter().any(|x| !(-1e100..1e100).contains(x)))
    {
        Some((name, list)) => {
            bail!("`{name}` has {} numbers for {bins} bins, or one that is not finite", list.len();
                "correct the workspace")
        }
        None => Ok(()),
    }
}

impl<'a> Builder<'a> {
    /// The new parameters for a modifier's first use, each with its auxiliary measurement.
    fn defaults(channel: &Channel, sample: &Sample, modifier: &Modifier) -> Vec<(Parameter, f64)> {
        let name = &modifier.name;
        let is_mc_error = matches!(modifier.effect, Effect::Staterror(_)) || name.contains(MC_ERROR);
        let factor = |low: f64, constraint, fixed| Parameter {
            name: name.clone(),
            is_mc_error,
            start: 1.0,
            bounds: [low, 10.0],
            fixed,
            constraint,
        };
        let bins = 0..sample.data.len();
        match &modifier.effect {
            Effect::Histosys { .. } | Effect::Normsys { .. } => {
                let unit_normal = factor(0.0, Constraint::Normal(1.0), false);
                vec![(Parameter { start: 0.0, bounds: [-5.0, 5.0], ..unit_normal }, 0.0)]
            }
            // Its width has no default; the measurement must give it.
            Effect::Lumi(_) => vec![(factor(0.0, Constraint::Normal(f64::NAN), false), 1.0)],
            Effect::Normfactor(_) => vec![(factor(0.0, Constraint::Free, false), 0.0)],
            Effect::Shapefactor(_) => vec![(factor(0.0, Constraint::Free, false), 0.0); bins.len()],
            Effect::Shapesys(errors) => {
                Vec::from_iter(sample.data.iter().zip(errors).map(|(&count, &error)| {
                    let usable = count > 0.0 && error > 0.0;
                    let events = if usable { (count / error).powi(2) } else { 1.0 };
                    (factor(1e-10, Constraint::Poisson(events), !usable), events)
                }))
            }
            // One parameter serves all samples of the channel that name it.
            Effect::Staterror(_) => {
                let mut sums = vec![(0.0, 0.0f64); bins.len()];
                for user in &channel.samples {
                    for other in user.distinct_modifiers().filter(|other| other.name == *name) {
                        let Effect::Staterror(errors) = &other.effect else { continue };
                        for (bin, (total, error)) in sums.iter_mut().enumerate() {
                            *total += user.data[bin];
                            *error = error.hypot(errors[bin]);
                        }
                    }
                }
                Vec::from_iter(sums.into_iter().map(|(total, error)| {
                    let usable = total > 0.0 && error > 0.0;
                    let width = if usable { error / total } else { 1.0 };
                    (factor(1e-10, Constraint::Normal(width), !usable), 1.0)
                }))
            }
        }
    }

    /// The parameters of a modifier: one, or one for each bin.
    fn parameters_of(
        &mut self,
        channel: &'a Channel,
        sample: &Sample,
        modifier: &'a Modifier,
    ) -> Result<Vec<usize>> {
        let (kind, name, bins) = (kind_of(&modifier.effect), &modifier.name, sample.data.len());
        let set = self.sets.entry(name).or_insert(Set { kind, parameters: Vec::new(), channels: Vec::new() });
        let is_first = set.parameters.is_empty();
        if set.kind != kind {
            bail!("`{name}` is a {kind} here and a {} elsewhere", set.kind; "give the two different names");
        }
        let known = set.channels.iter().find(|(own, _)| *own == channel.name).map(|&(_, start)| start);
        let (is_new, start) = match modifier.effect {
            Effect::Staterror(_) => (known.is_none(), known.unwrap_or(set.parameters.len())),
            Effect::Shapesys(_) if !is_first => {
                bail!("the shapesys `{name}` is used twice"; "give each sample and channel its own")
            }
            Effect::Shapefactor(_) if !is_first && set.parameters.len() != bins => {
                bail!("the shapefactor `{name}` is shared by channels with different numbers of bins";
                    "give each its own")
            }
            _ => (is_first, 0),
        };
        if is_new {
            set.channels.push((&channel.name, start));
            for (parameter, auxiliary) in Self::defaults(channel, sample, modifier) {
                set.parameters.push(self.parameters.len());
                self.parameters.push(parameter);
                self.auxiliary.push(auxiliary);
            }
            if self.parameters.len() > limits::MODEL_PARAMETERS {
                bail!("the model has more parameters than the limit of {}", limits::MODEL_PARAMETERS;
                    "merge bins or drop channels");
            }
        }
        Ok(set.parameters[start..].iter().copied().take(bins).collect())
    }

    fn terms(&mut self, channel: &'a Channel, sample: &'a Sample) -> Result<Vec<Term>> {
        let mut terms: Vec<Term> = sample
            .data
            .iter()
            .map(|&nominal| Term { nominal, shifts: Vec::new(), factors: Vec::new() })
            .collect();
        for modifier in sample.distinct_modifiers() {
            let parameters = self.parameters_of(channel, sample, modifier)?;
            for ((bin, term), &parameter) in terms.iter_mut().enumerate().zip(parameters.iter().cycle()) {
                match modifier.effect {
                    Effect::Histosys { ref hi_data, ref lo_data } => {
                        let (up, down) = (hi_data[bin] - term.nominal, term.nominal - lo_data[bin]);
                        let shift =
                            Shift { parameter, slope: (up + down) / 2.0, asymmetry: (up - down) / 2.0 };
                        term.shifts.extend((up != 0.0 || down != 0.0).then_some(shift));
                    }
                    Effect::Normsys { hi: 1.0, lo: 1.0 } => {}
                    Effect::Normsys { hi, lo } if hi > 0.0 && lo > 0.0 => {
                        term.factors.push(Factor::Exponential(parameter, Exponential::new(hi, lo)))
                    }
                    Effect::Normsys { hi, lo } => {
                        bail!("the normsys `{}` has hi = {hi} and lo = {lo}", modifier.name;
                            "give positive factors")
                    }
                    _ => term.factors.push(Factor::Linear(parameter)),
                }
            }
        }
        Ok(terms)
    }

    /// Settings for a name that no modifier has are ignored: published workspaces keep some.
    fn configure(&mut self, settings: &ParameterSettings) -> Result<()> {
        let Some(set) = self.sets.get(settings.name.as_str()) else { return Ok(()) };
        let lists = [&settings.inits, &settings.auxdata, &settings.factors, &settings.sigmas];
        let mut lengths =
            lists.into_iter().flatten().map(Vec::len).chain(settings.bounds.iter().map(Vec::len));
        if let Some(length) = lengths.find(|&length| length != set.parameters.len()) {
            bail!("`{}` has {} parameters, and the measurement sets {length}",
                settings.name, set.parameters.len();
                "correct the workspace");
        }
        for (position, &index) in set.parameters.iter().enumerate() {
            let [start, auxiliary, events, width] =
                lists.map(|list| list.as_ref().map(|list| list[position]));
            let parameter = &mut self.parameters[index];
            parameter.start = start.unwrap_or(parameter.start);
            parameter.bounds = settings.bounds.as_ref().map_or(parameter.bounds, |bounds| bounds[position]);
            parameter.fixed = settings.fixed.unwrap_or(parameter.fixed);
            parameter.constraint = match parameter.constraint {
                Constraint::Free => Constraint::Free,
                Constraint::Normal(own) => Constraint::Normal(width.unwrap_or(own)),
                Constraint::Poisson(own) => Constraint::Poisson(events.unwrap_or(own)),
            };
            self.auxiliary[index] = auxiliary.unwrap_or(self.auxiliary[index]);
        }
        Ok(())
    }

    fn configure_all(&mut self, all: &[ParameterSettings]) -> Result<()> {
        let mut earlier: HashMap<&str, Vec<&ParameterSettings>> = HashMap::new();
        for settings in all {
            let name = settings.name.as_str();
            let same_name = earlier.entry(name).or_default();
            if self.sets.contains_key(name) && same_name.iter().any(|other| other.contradicts(settings)) {
                bail!("the measurement sets `{name}` twice, with different values";
                    "keep one entry, or rename one of the parameters if they are two");
            }
            same_name.push(settings);
            self.configure(settings)?;
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        for (name, set) in &self.sets {
            for Parameter { start, bounds: [low, high], constraint, .. } in
                set.parameters.iter().map(|&index| &self.parameters[index])
            {
                if matches!(constraint, Constraint::Normal(size) | Constraint::Poisson(size) if !(*size > 0.0 && size.is_finite()))
                {
                    bail!("the constraint of `{name}` has no positive width";
                        "give `sigmas` for it in the measurement");
                }
                if !(low..=high).contains(&start) {
                    bail!("`{name}` starts at {start}, outside its bounds [{low}, {high}]";
                        "correct `inits` or `bounds`");
                }
            }
        }
        Ok(())
    }
}

impl StatisticalModel {
    /// `measurement` is by default the first.
    pub fn new(workspace: &Workspace, measurement: Option<&str>) -> Result<Self> {
        let config = &workspace.measurements[workspace.measurement(measurement)?].config;
        let (mut builder, mut bins, mut counts, mut names) =
            (Builder::default(), Vec::new(), Vec::new(), HashSet::new());
        // A measurement's lists for a modifier that spans channels follow pyhf's order.
        let mut by_name = Vec::from_iter(&workspace.channels);
        by_name.sort_by_key(|channel| &channel.name);
        let mut channels = Vec::new();
        for channel in by_name {
            let within = |sample: &Sample| format!("channel `{}`, sample `{}`", channel.name, sample.name);
            let observed = workspace.observed(&channel.name)?;
            if channel.samples.is_empty() || !names.insert((&channel.name, None)) {
                bail!("the channel `{}` has no samples, or stands twice", channel.name;
                    "correct the workspace");
            }
            for sample in &channel.samples {
                check_lengths(sample, observed.len()).map_err(|error| error.during(within(sample)))?;
                if !names.insert((&channel.name, Some(&sample.name))) {
                    bail!("{} stands twice", within(sample); "rename one; was a patch applied twice?");
                }
            }
            channels.push((channel.name.clone(), observed.len()));
            counts.extend_from_slice(observed);
            if counts.len() > limits::BINS {
                bail!("the model has more bins than the limit of {}", limits::BINS;
                    "merge bins or drop channels");
            }
            bins.resize(counts.len(), Vec::new());
            for sample in &channel.samples {
                let terms = builder.terms(channel, sample).map_err(|error| error.during(within(sample)))?;
                for (bin, term) in bins[counts.len() - observed.len()..].iter_mut().zip(terms) {
                    bin.extend((term.nominal != 0.0 || !term.shifts.is_empty()).then_some(term));
                }
            }
        }
        builder.configure_all(&config.parameters)?;
        let poi = match builder.sets.get(config.poi.as_str()) {
            Some(set) if set.kind == "normfactor" => set.parameters[0],
            Some(set) => {
                return Err(error!("the parameter of interest `{}` is a {}", config.poi, set.kind;
                        "limits need a normfactor"));
            }
            None => {
                let error = Error::new(format!("no sample has the parameter of interest `{}`", config.poi));
                return Err(error.help("a background-only workspace needs a signal: pass --patch"));
            }
        };
        builder.parameters[poi] = Parameter {
            start: 1.0,
            bounds: [0.0, f64::INFINITY],
            fixed: false,
            ..builder.parameters[poi].clone()
        };
        builder.check()?;
        Ok(Self {
            parameters: builder.parameters,
            poi,
            bins,
            channels,
            observed: Data { counts, auxiliary: builder.auxiliary },
        })
    }
}
