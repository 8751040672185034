//! The signature of a function, and the attributes of its arguments and results.

use super::{Attr, Dict, Op, Type};

/// The arguments or the results of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Arguments,
    Results,
}

impl Side {
    fn key(self) -> &'static str {
        match self {
            Self::Arguments => "arg_attrs",
            Self::Results => "res_attrs",
        }
    }
}

impl Op {
    /// The argument and result types of a function. Any other op has none.
    pub fn function_signature(&self) -> (&'static [Type], &'static [Type]) {
        self.props.get("function_type").and_then(Attr::as_type).and_then(Type::signature).unwrap_or_default()
    }

    /// The attributes of one argument or result of a function.
    pub(crate) fn port_attrs(&self, side: Side, index: usize) -> Dict {
        self.props.get(side.key()).and_then(|all| all.as_array()?.get(index)?.as_dict()).unwrap_or_default()
    }

    /// Sets the type of a function, and gives each argument and result the attributes that `attrs` says.
    pub(crate) fn set_signature(&mut self, inputs: &[Type], results: &[Type], attrs: impl Fn(Side, usize) -> Dict) {
        self.set_prop("function_type", Attr::from(Type::function(inputs.to_vec(), results.to_vec())));
        for (side, count) in [(Side::Arguments, inputs.len()), (Side::Results, results.len())] {
            let all = || (0..count).map(|index| attrs(side, index));
            self.set_prop(side.key(), all().any(|dict| !dict.is_empty()).then(|| Attr::array(all().map(Attr::from))));
        }
    }

    /// Whether this is the op with which a function gives its results.
    pub(crate) fn is_return(&self) -> bool {
        self.is_described() && self.name().ends_with(".return")
    }

    /// The symbol that a described call names, if it is in the nearest table.
    pub(crate) fn local_callee(&self) -> Option<super::Name> {
        match self.props.get("callee")?.as_symbol()? {
            &[name] if self.is_described() => Some(name),
            _ => None,
        }
    }
}
