//! Two functions side by side: the inputs that they share, and how a difference is told.

use itertools::Itertools;

use super::domain::{Case, Domain, Input};
use super::profile::{Latitude, Profile};
use super::{Counterexample, Options, Subject, Typed};
use crate::eval::scope::{input_types, result_types};
use crate::eval::{Datum, Outcome, count};
use crate::ir::{Name, Type, TypeKind};
use crate::source::Result;

pub(super) struct Pair<'a> {
    pub subjects: [Subject<'a>; 2],
    pub profiles: [Profile; 2],
    pub options: &'a Options,
    /// The types of the arguments, then those of the first globals, whose values are drawn.
    inputs: Vec<Type>,
    pub arguments: usize,
    /// The mutable globals that both modules have and either function uses.
    pub globals: Vec<(Name, Type)>,
}

impl<'a> Pair<'a> {
    pub fn new(subjects: [Subject<'a>; 2], options: &'a Options) -> Result<Self> {
        let [source, target] = subjects;
        let [mut inputs, other_inputs] = subjects.map(|subject| input_types(subject.function));
        let [results, other_results] = subjects.map(|subject| result_types(subject.function));
        // A wrapped function returns its tensors as buffer views.
        let fits = |(a, b): (&Type, &Type)| a == b || [a, b].iter().any(|ty| matches!(ty.kind(), TypeKind::Other(_)));
        if inputs != other_inputs
            || results.len() != other_results.len()
            || !results.iter().zip(other_results).all(fits)
        {
            let (from, to) =
                (Type::function(inputs, results.into()), Type::function(other_inputs, other_results.into()));
            return Err(target.error(format!("this function has type `{to}`, but the source has type `{from}`")));
        }
        let profiles = subjects.map(Profile::new);
        let shared = |&name: &Name| {
            source
                .scope
                .mutable_type(name)
                .filter(|&ty| target.scope.mutable_type(name) == Some(ty))
                .map(|ty| (name, ty))
        };
        let mut globals: Vec<_> =
            profiles.iter().flat_map(|profile| &profile.globals).unique().filter_map(shared).collect();
        globals.sort_by_key(|(name, _)| !source.scope.is_varying(*name));
        let arguments = inputs.len();
        inputs.extend(globals.iter().filter(|(name, _)| source.scope.is_varying(*name)).map(|(_, ty)| *ty));
        Ok(Self { subjects, profiles, options, inputs, arguments, globals })
    }

    pub fn domain(&self, index_width: u32) -> Result<Domain> {
        let inputs: Vec<Input> = self.inputs.iter().map(|&ty| Input::new(ty, index_width)).collect();
        let sizes = inputs.iter().map(|input| count(&input.shape(|| 1)));
        if let Err(stop) = sizes.sum::<Result<usize, _>>().and_then(|total| count(&[total])) {
            return Err(self.subjects[0].error(format!("the arguments are too large: {stop}")));
        }
        let is_real = self.options.real || self.options.tolerance.is_some();
        Ok(Domain {
            inputs,
            has_poison: self.options.poison && !self.profiles.iter().any(|profile| profile.uses_stablehlo),
            wild_odds: (!is_real).then_some(if self.profiles[0].overall == Latitude::Real { 2 } else { 1 }),
        })
    }

    /// `outcomes` are those of the source and the target.
    pub fn counterexample(
        &self,
        case: &Case,
        outcomes: [&Outcome; 2],
        index_width: Option<u32>,
        is_reversed: bool,
    ) -> Counterexample {
        let Subject { scope, function } = self.subjects[0];
        let args = function.body().map_or(&[][..], |body| &body.args).iter().enumerate();
        let names = args.map(|(at, &arg)| scope.module.value_name(arg).unwrap_or_else(|| format!("%arg{at}")));
        let names = names.chain(self.globals.iter().map(|(name, _)| format!("@{name}")));
        let inputs = names
            .zip(case.values.iter().zip(&self.inputs))
            .map(|(name, (value, &ty))| (name, show(value, ty)))
            .collect();
        let [source, target] = [0, 1].map(|side| self.describe(side, outcomes[side]));
        Counterexample { inputs, source, target, index_width, is_reversed, seed: self.options.seed }
    }

    /// All that can be seen of a run.
    fn describe(&self, side: usize, outcome: &Outcome) -> String {
        const MOST_EVENTS: usize = 32;
        let Subject { scope, function } = self.subjects[side];
        let list = |values: &[Datum], types: &[Type]| {
            values
                .iter()
                .enumerate()
                .map(|(at, value)| show(value, types.get(at).copied().unwrap_or(Type::int(64))))
                .join(", ")
        };
        let mut text = match outcome.results(scope, function) {
            Ok([]) => "nothing".to_owned(),
            Ok(results) => list(results, result_types(function)),
            Err(error) => {
                return format!("{} at {}", error.message, error.place.iter().map(|place| place.location()).format(""));
            }
        };
        if outcome.context.may_trap {
            text += ", or a trap in a remainder of the lowest integer by -1";
        }
        for event in outcome.trace.iter().take(MOST_EVENTS) {
            text += &format!("\n    after {}({})", event.name, list(&event.values, event.types));
        }
        for ((name, ty), value) in self.globals.iter().zip(&outcome.globals) {
            text += &format!("\n    leaving @{name}: {}", show(value, *ty));
        }
        text
    }
}

fn show(value: &Datum, ty: Type) -> String {
    const MOST_SHOWN: usize = 256;
    format!("{:#}", Typed::new(value.clone(), ty).display(MOST_SHOWN))
}
