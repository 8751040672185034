//! Working out the nodes of a rule's right side for one match, before any is added to a graph.

use egg::Id;
use smallvec::SmallVec;

use super::facts::Facts;
use super::language::{BodyKey, Children, HeadId, Label, MAX_LEVELS, Node, OpKey, Tie};
use super::matcher::Match;
use super::store::Store;
use crate::dialect::{Arity, OpDef, Traits, TypeExpr, TypeVars};
use crate::ir::{Attr, Dict, Name, Op, Type, TypeKind};
use crate::rule::{Action, BodyTemplate, Bound, Datum, Expr, MAX_LIST, OpTemplate, Scope, Template, Variant};

/// The new nodes of one rewrite. They are numbered from `first`, and each comes after its children.
#[derive(Default)]
pub(super) struct Plan {
    first: usize,
    pub nodes: Vec<Node>,
    /// What replaces each root, and its facts.
    pub results: SmallVec<[(Id, Facts); 1]>,
    /// The cost of the new nodes, if it was asked for.
    pub cost: f64,
    slots: Vec<Bound>,
    locals: Vec<Datum>,
}

/// The circumstances of a rewrite.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// The label of the node that is replaced.
    pub root: Label,
    /// If that has effects: the moment at which new ops with effects take its place.
    pub moment: Option<u32>,
    pub wants_cost: bool,
}

impl Plan {
    /// Plans the right side of `variant`, and says whether it has a value, of the right type, that can stand here.
    pub fn build(&mut self, store: &mut Store, variant: &Variant, found: Match, site: Site) -> bool {
        let Action::Replace(templates) = &variant.action else { return false };
        (self.first, self.cost) = (store.facts.len(), 0.0);
        self.nodes.clear();
        self.results.clear();
        self.slots.clear();
        self.slots.extend_from_slice(found.slots);
        let inherited =
            site.root.head().filter(|_| store.context.index.rules.passes_on_annotations(variant)).map(|head| {
                let is_named =
                    |name| variant.ops().next().is_some_and(|op| op.attributes.iter().any(|(named, _)| *named == name));
                store.head(head).key.attrs.filter(|name| !is_named(name))
            });
        let mut builder = Builder {
            store,
            plan: self,
            variant,
            lists: found.lists,
            spans_effects: found.spans_effects,
            site,
            inherited: inherited.unwrap_or_default(),
            levels: 0,
            bodies: Vec::new(),
            turns: 0,
        };
        let complete = variant
            .roots
            .iter()
            .zip(templates)
            .all(|(&root, template)| builder.root(found.term(root), template).is_some());
        store.facts.truncate(self.first);
        complete
    }

    /// The position of `id` among the new nodes, if it is one.
    pub fn position(&self, id: Id) -> Option<usize> {
        usize::from(id).checked_sub(self.first)
    }

    /// Adds the nodes to a graph through `add`, and returns what replaces each root.
    pub fn commit(&mut self, mut add: impl FnMut(Node) -> Id) -> SmallVec<[Id; 1]> {
        let mut added = SmallVec::<[Id; 8]>::new();
        let real =
            |id: Id, added: &[Id]| usize::from(id).checked_sub(self.first).map_or(id, |position| added[position]);
        for mut node in self.nodes.drain(..) {
            node.children.iter_mut().for_each(|child| *child = real(*child, &added));
            added.push(add(node));
        }
        self.results.iter().map(|&(id, _)| real(id, &added)).collect()
    }
}

/// While it works, the facts of the planned nodes lie at the end of the store's.
struct Builder<'a, 'b> {
    store: &'a mut Store<'b>,
    plan: &'a mut Plan,
    variant: &'a Variant,
    lists: &'a [Id],
    spans_effects: bool,
    site: Site,
    /// The annotations for the outermost new op.
    inherited: Dict,
    /// The levels of the regions whose arguments are in scope at the root.
    levels: u8,
    /// The regions being built.
    bodies: Vec<BodyKey>,
    /// How many items all the `each`s have gone through.
    turns: usize,
}

impl Builder<'_, '_> {
    fn root(&mut self, replaced: Id, template: &Template) -> Option<()> {
        let old = *self.store.facts(replaced);
        self.levels = old.levels;
        let constant_op = self
            .store
            .info(self.site.root)
            .and_then(|info| info.constant_op)
            .or_else(|| self.variant.root_op().map(|op| self.store.context.index.rules.dialects().constant_op(op)));
        let new = self.one(template, Some(old.ty), constant_op)?;
        let facts = *self.store.facts(new);
        self.plan.results.push((new, facts));
        (facts.ty == old.ty && facts.levels & !old.levels == 0).then_some(())
    }

    fn add(&mut self, node: Node) -> Id {
        let id = Id::from(self.store.facts.len());
        let facts = self.store.analyse(&node, id, false);
        self.store.facts.push(facts);
        if self.site.wants_cost {
            self.plan.cost += self.store.cost(&node, id);
        }
        self.plan.nodes.push(node);
        id
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<Datum> {
        let mut scope = Scope::new(Some(self.store), &self.plan.slots, self.lists);
        scope.locals = std::mem::take(&mut self.plan.locals);
        let value = scope.evaluate(expr);
        self.plan.locals = scope.locals;
        value
    }

    fn one(&mut self, template: &Template, expected: Option<Type>, constant_op: Option<Name>) -> Option<Id> {
        let mut terms = Children::new();
        self.terms(template, expected, constant_op, &mut terms)?;
        if let [only] = terms[..] { Some(only) } else { None }
    }

    /// Appends what `template` makes. `expected` is the type that its place asks for, if that is known.
    #[inline]
    fn terms(
        &mut self,
        template: &Template,
        expected: Option<Type>,
        constant_op: Option<Name>,
        out: &mut Children,
    ) -> Option<()> {
        let term = match template {
            Template::Slot(slot) => match self.plan.slots[*slot] {
                Bound::Term(term) => term,
                Bound::Terms(start, end) => {
                    out.extend_from_slice(&self.lists[start as usize..end as usize]);
                    return Some(());
                }
                _ => return None,
            },
            Template::Op(op) => self.op(op, expected)?,
            _ => return self.rarer_terms(template, expected, constant_op, out),
        };
        out.push(term);
        Some(())
    }

    fn rarer_terms(
        &mut self,
        template: &Template,
        expected: Option<Type>,
        constant_op: Option<Name>,
        out: &mut Children,
    ) -> Option<()> {
        let node = match template {
            Template::Constant { value, ty } => {
                let value = self.evaluate(value)?;
                let ty = if let Some(ty) = ty { self.evaluate(ty)?.as_type() } else { expected.or(value.as_type()) };
                self.store.constant(constant_op?, value.to_constant(ty?)?)?
            }
            Template::Computed(expr) => {
                let value = self.evaluate(expr)?;
                let term = |item: &Datum| if let Datum::Term(term) = item { Some(term.id) } else { None };
                return value
                    .as_list()
                    .unwrap_or(std::slice::from_ref(&value))
                    .iter()
                    .try_for_each(|item| term(item).map(|id| out.push(id)));
            }
            Template::Result(index, inner) => {
                let several = self.one(inner, None, constant_op)?;
                matches!(self.store.facts(several).ty.kind(), TypeKind::Tuple(types) if (*index as usize) < types.len() && types.len() > 1).then_some(())?;
                Node::new(Label::Result(*index), &[several])
            }
            Template::Results(parts) => {
                let TypeKind::Tuple(types) = expected?.kind() else { return None };
                let mut children = Children::new();
                parts.iter().try_for_each(|part| {
                    self.terms(part, types.get(children.len()).copied(), constant_op, &mut children)
                })?;
                Node { label: Label::Results, children }
            }
            Template::Named(slot, inner) => {
                let term = self.one(inner, expected, constant_op)?;
                self.plan.slots[*slot] = Bound::Term(term);
                out.push(term);
                return Some(());
            }
            Template::Parameter { region, index } => {
                let body = &self.bodies[*region];
                self.store.parameter(body.level, *index, body.parameters[*index])
            }
            Template::Each(local, list, inner) => {
                return self.evaluate(list)?.as_list()?.iter().try_for_each(|item| {
                    self.turns = Some(self.turns + 1).filter(|&turns| turns <= MAX_LIST)?;
                    self.plan.locals.resize(self.plan.locals.len().max(local + 1), Datum::Absent);
                    self.plan.locals[*local] = item.clone();
                    self.terms(inner, expected, constant_op, out)
                });
            }
            Template::Slot(_) | Template::Op(_) => return self.terms(template, expected, constant_op, out),
        };
        out.push(self.add(node));
        Some(())
    }

    fn op(&mut self, template: &OpTemplate, expected: Option<Type>) -> Option<Id> {
        let info = self.store.context.index.op(template.name);
        let mut attrs = std::mem::take(&mut self.inherited);
        let stated =
            template.ty.as_ref().map(|ty| self.evaluate(ty)?.as_types()).map_or(Some(None), |types| types.map(Some))?;
        let hint = stated.as_ref().map_or(expected, |types| types.first().copied());
        let (mut children, sizes) = self.operands(template, info.def(), hint)?;
        let operands: SmallVec<_> = children.iter().map(|&child| self.store.facts(child).ty).collect();
        template.inputs.is_none_or(|inputs| inputs == &operands[..]).then_some(())?;
        let mut props = template.props;
        if !template.computed.is_empty() || template.rest.is_some() || template.operands.len() > 1 {
            (props, attrs) = self.attributes(template, info.def(), attrs, &sizes)?;
        }
        let body = template
            .body
            .as_ref()
            .map(|body| self.body(body, template, info.def()?, &operands, &mut children))
            .map_or(Some(None), |body| body.map(Some))?;
        let is_pure = info.traits.intersects(Traits::PURE | Traits::PURE_ON_TENSORS);
        // What a matched op did in its own place cannot be done again here: other effects may lie between.
        let repeats = || self.variant.ops().any(|op| op.term != 0 && op.name == template.name);
        if !is_pure && self.spans_effects && (self.site.moment.is_none() || repeats()) {
            return None;
        }
        let tie = match self.site.moment {
            _ if info.traits.contains(Traits::LOCAL) => Tie::Region(
                self.bodies.last().map(|body| body.level).or(self.levels.checked_ilog2().map(|level| level as u8))?,
            ),
            Some(moment) if !is_pure => Tie::Place(moment, self.store.unused_number()),
            _ => Tie::Free,
        };
        let key = OpKey { name: template.name, props, attrs, operands, results: stated.unwrap_or_default(), body, tie };
        let label = self.store.built_label(key, expected)?;
        Some(self.add(Node { label, children }))
    }

    /// The operands, and the size of each group of them. Constants come last, to take their types from the others.
    fn operands(
        &mut self,
        template: &OpTemplate,
        def: Option<&OpDef>,
        result: Option<Type>,
    ) -> Option<(Children, SmallVec<[usize; 4]>)> {
        let (mut children, mut sizes, mut postponed) = (Children::new(), SmallVec::new(), SmallVec::<[_; 2]>::new());
        let (mut vars, groups) = (TypeVars::default(), def.map_or(&[][..], |def| &def.operands));
        def.and_then(|def| def.results.first()).zip(result).inspect(|(group, ty)| vars.learn(group, *ty));
        for (position, templates) in template.operands.iter().enumerate() {
            let start = children.len();
            for inner in templates {
                let group = groups.get(if template.operands.len() > 1 {
                    position
                } else {
                    children.len().min(groups.len().saturating_sub(1))
                });
                if matches!(inner, Template::Constant { ty: None, .. }) {
                    postponed.push((children.len(), group, inner));
                    children.push(Id::from(0));
                    continue;
                }
                let expected = group
                    .filter(|_| !matches!(inner, Template::Slot(_)))
                    .and_then(|group| vars.expected(group, template.props));
                self.terms(inner, expected, Some(template.constant_op), &mut children)?;
                group
                    .zip(children[start..].last())
                    .inspect(|(group, last)| vars.learn(group, self.store.facts(**last).ty));
            }
            sizes.push(children.len() - start);
        }
        for (position, group, inner) in postponed {
            let expected = group.and_then(|group| vars.expected(group, template.props));
            children[position] = self.one(inner, expected, Some(template.constant_op))?;
        }
        (children.len() <= MAX_LIST).then_some((children, sizes))
    }

    /// The properties and annotations of a new op.
    fn attributes(
        &mut self,
        template: &OpTemplate,
        def: Option<&OpDef>,
        attrs: Dict,
        sizes: &[usize],
    ) -> Option<(Dict, Dict)> {
        let (mut props, mut attrs) = (Vec::new(), attrs.entries().to_vec());
        if let Some(rest) = &template.rest {
            let Datum::Attr(rest) = self.evaluate(rest)? else { return None };
            props.extend(rest.as_dict()?.entries());
            props
                .iter()
                .all(|(name, _): &(Name, Attr)| def.is_none_or(|def| def.attribute(*name).is_some()))
                .then_some(())?;
        }
        props.extend(template.props.entries());
        for (name, kind, expr) in &template.computed {
            let plain = self.evaluate(expr)?.to_attribute(kind.as_deref().unwrap_or(&crate::dialect::Kind::Any))?;
            let plain = plain.filter(|&plain| {
                !def.and_then(|def| def.attribute(*name)).is_some_and(|attribute| attribute.is_default(plain))
            });
            if kind.is_some() { &mut props } else { &mut attrs }.extend(plain.map(|plain| (*name, plain)));
        }
        if sizes.len() > 1 {
            props.push((Name::new(Op::SEGMENTS), Attr::ints(sizes.iter().map(|&size| size as i64))));
        }
        Some((Dict::from_entries(&mut props), Dict::from_entries(&mut attrs)))
    }

    /// Appends what a region yields to `children`.
    fn body(
        &mut self,
        body: &BodyTemplate,
        op: &OpTemplate,
        def: &OpDef,
        operands: &[Type],
        children: &mut Children,
    ) -> Option<Box<BodyKey>> {
        let (parameters, terminator) = (def.body_parameters(operands), def.terminator?);
        let yields = match body {
            BodyTemplate::Slot(slot) => {
                let Bound::Body(head, start, end) = self.plan.slots[*slot] else { return None };
                children.extend_from_slice(&self.lists[start as usize..end as usize]);
                let key = self.store.head(HeadId(head)).key.body.clone()?;
                return (parameters.is_none_or(|types| types == key.parameters) && key.terminator == terminator)
                    .then_some(key);
            }
            BodyTemplate::New(count, yields) => {
                parameters.as_ref().is_some_and(|types| types.len() == *count).then_some(yields)?
            }
        };
        let level = self.bodies.last().map_or((u8::BITS - self.levels.leading_zeros()) as u8, |outer| outer.level + 1);
        let parameters = parameters.filter(|_| level < MAX_LEVELS)?;
        // A region yields values like its last arguments, which stand for the op's outputs.
        let wanted = parameters[parameters.len().checked_sub(yields.len())?..].to_vec();
        self.bodies.push(BodyKey { level, parameters, terminator });
        for (template, ty) in yields.iter().zip(wanted) {
            let term =
                self.one(template, Some(ty), Some(op.constant_op)).filter(|&term| self.store.facts(term).ty == ty)?;
            (!def.has(Traits::ISOLATED) || self.store.facts(term).is_static).then(|| children.push(term))?;
        }
        self.bodies.pop().map(Box::new)
    }
}

impl Store<'_> {
    /// The label of a new op, if it is valid. Results that `key` does not state are inferred, or else `expected`.
    fn built_label(&mut self, mut key: OpKey, expected: Option<Type>) -> Option<Label> {
        if let Some(&known) = self.built.get(&key) {
            return known;
        }
        let index = self.context.index;
        let info = index.op(key.name);
        let signature = info.def().map(|def| index.rules.signature(def, &key.operands, key.props));
        let results = if key.results.is_empty() {
            signature.and_then(|signature| signature.infer_results())
        } else {
            Some(key.results.clone())
        };
        let Some(results) = results else {
            let several =
                |ty: Type| if let TypeKind::Tuple(types) = ty.kind() { types[..].into() } else { [ty].into() };
            let is_single = info.def().is_some_and(|def| matches!(&def.results[..], [only] if only.arity == Arity::One && !matches!(only.ty, Some(TypeExpr::Like(_)))));
            key.results = expected
                .filter(|_| !signature.is_some_and(|signature| signature.computes_results()))
                .map(|ty| if is_single { [ty].into() } else { several(ty) })?;
            return (!key.results.is_empty()).then(|| self.built_label(key, None))?;
        };
        let is_valid = signature.is_none_or(|signature| signature.is_valid(&results));
        let label = is_valid.then(|| self.label(OpKey { results, ..key.clone() }, info));
        self.built.insert(key, label);
        label
    }
}
