//! Ops that are written as another op with a name in an attribute, as `torch.operator "onnx.Add"` is.

use super::{Dialects, OpDef};
use crate::ir::{Attr, Dict, Name, Op};

/// How the ops of a dialect are written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier {
    pub op: Name,
    /// The carrier's attribute that says which op it is.
    pub key: Name,
    /// What the names of the op's own attributes start with.
    pub prefix: Name,
}

/// What a carrier stands for.
pub(crate) struct Carried<'a> {
    pub def: &'a OpDef,
    pub props: Dict,
    pub annotations: Vec<(Name, Attr)>,
}

impl Dialects {
    /// The described op that the op `name` stands for. `None` if it has an attribute whose meaning is not described.
    pub(crate) fn unwrap_carrier(&self, name: Name, props: Dict, attrs: &[(Name, Attr)]) -> Option<Carried<'_>> {
        let (def, carrier) = props.entries().iter().find_map(|&(key, value)| self.carried(name, key, value))?;
        let (mut own, mut annotations) = (props.filter(|key| key != carrier.key).entries().to_vec(), Vec::new());
        own.iter().all(|&(key, _)| def.attribute(key).is_some()).then_some(())?;
        for &(key, value) in attrs {
            let is_own = key.strip_prefix(carrier.prefix.as_str()).map(|key| def.absorb(key.into(), value, &mut own));
            match is_own {
                Some(Some(true)) => {}
                None => annotations.push((key, value)),
                Some(Some(false)) if carrier.prefix.is_empty() => annotations.push((key, value)),
                Some(_) => return None,
            }
        }
        Some(Carried { def, props: Dict::from_entries(&mut own), annotations })
    }

    /// The op that is written for `op`, if that is another.
    pub(crate) fn wrap_in_carrier(&self, op: &Op, def: &OpDef) -> Option<Op> {
        let (carrier, value) = def.carrier?;
        let outer = self.get(carrier.op)?;
        let (mut props, mut attrs) = (vec![(carrier.key, value)], op.attrs().entries().to_vec());
        for &(key, plain) in op.props().entries() {
            if outer.attribute(key).is_some() {
                props.push((key, plain));
            } else {
                let stored = def.attribute(key).and_then(|attribute| attribute.kind.encode(plain)).unwrap_or(plain);
                attrs.push((Name::new(&format!("{}{key}", carrier.prefix)), stored));
            }
        }
        let (props, attrs) = (Dict::from_entries(&mut props), Dict::from_entries(&mut attrs));
        Some(Op { name: carrier.op, props, attrs, ..op.clone() })
    }
}
