//! An e-graph as Graphviz and `egraph-serialize` take it.

use std::fmt::Write;

use egg::Id;
use symbolic_expressions::Sexp;

use super::trace::Trace;
use crate::saturate::extract::Extractor;
use crate::saturate::language::{Label, Node};
use crate::saturate::search::Searched;
use crate::saturate::sexpr::spell;
use crate::saturate::store::Store;

/// The most characters in a node's label, since a constant can be of any size.
const MAX_LABEL: usize = 160;

#[derive(Clone, Debug)]
struct Class {
    id: Id,
    ty: String,
    /// Each node's label, cost and children.
    nodes: Vec<(String, f64, Vec<Id>)>,
    chosen: Option<usize>,
}

/// The classes of one function's e-graph, with the nodes that extraction chose.
#[derive(Clone, Debug)]
pub struct Picture {
    classes: Vec<Class>,
    roots: Vec<Id>,
}

impl Trace {
    /// Keeps a picture of the first search. The store must hold the facts of its classes.
    pub fn draw(&mut self, store: &Store, searched: &Searched, extractor: &Extractor, roots: &[Id]) {
        let graph = &searched.graph;
        let class = |id: Id| Class {
            id,
            ty: store.facts(id).ty.to_string(),
            nodes: graph.nodes[graph.class(id)]
                .iter()
                .map(|node| (label(store, node), store.cost(node, id), node.children.to_vec()))
                .collect(),
            chosen: extractor.chosen(id).map(|position| position - graph.class(id).start),
        };
        let classes = (0..graph.ids()).map(Id::from).filter(|&id| !graph.class(id).is_empty()).map(class);
        self.picture.get_or_insert_with(|| Picture { classes: classes.collect(), roots: roots.to_vec() });
    }
}

fn label(store: &Store, node: &Node) -> String {
    if node.label == Label::Refined {
        return "refined to".into();
    }
    let holes = vec![Sexp::String("_".into()); node.children.len()];
    let text = spell(&store.to_sexp(node, holes, &mut |value| store.value_name(value)));
    if text.len() > MAX_LABEL { format!("{}...", &text[..text.floor_char_boundary(MAX_LABEL)]) } else { text }
}

/// A DOT string, in which no character has a meaning.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}

impl Picture {
    /// A Graphviz graph of named pictures. A dotted box is a class, and its chosen node is filled.
    pub fn to_dot(pictures: &[(&str, &Picture)]) -> String {
        let mut dot = String::from("digraph egraph {\n  compound=true\n  node [shape=box fontname=monospace]\n");
        for (number, (name, picture)) in pictures.iter().enumerate() {
            let mut edges = String::new();
            _ = writeln!(dot, "  subgraph cluster_{number} {{\n    label={}", quoted(&format!("@{name}")));
            for class in &picture.classes {
                _ = writeln!(
                    dot,
                    "    subgraph cluster_{number}_{} {{\n      style=dotted label={}",
                    class.id,
                    quoted(&class.ty)
                );
                for (position, (label, cost, children)) in class.nodes.iter().enumerate() {
                    let (node, is_chosen) =
                        (format!("n{number}_{}_{position}", class.id), class.chosen == Some(position));
                    let (fill, pen) =
                        if is_chosen { (" style=filled fillcolor=palegreen", "black") } else { ("", "gray60") };
                    _ = writeln!(dot, "      {node} [label={} tooltip=\"cost {cost:.0}\"{fill}]", quoted(label));
                    for (operand, child) in children.iter().enumerate() {
                        let head =
                            if *child == class.id { String::new() } else { format!(" lhead=cluster_{number}_{child}") };
                        _ = writeln!(
                            edges,
                            "    {node} -> n{number}_{child}_0 [taillabel={operand} color={pen}{head}]"
                        );
                    }
                }
                dot += "    }\n";
            }
            dot += &(edges + "  }\n");
        }
        dot + "}\n"
    }

    /// Named pictures in the JSON of `egraph-serialize`. A class's data has its `type`, its `function` and, if it
    /// is needed, its `chosen` node.
    pub fn to_json(pictures: &[(&str, &Picture)]) -> String {
        let mut graph = egraph_serialize::EGraph::default();
        for (number, (name, picture)) in pictures.iter().enumerate() {
            let (class_id, node_id) =
                (|id: Id| format!("{number}-{id}"), |id: Id, position: usize| format!("{number}-{id}.{position}"));
            for class in &picture.classes {
                for (position, (op, cost, children)) in class.nodes.iter().enumerate() {
                    let children = children.iter().map(|&child| node_id(child, 0).into()).collect();
                    let (eclass, cost) = (class_id(class.id).into(), (*cost).try_into().unwrap_or_default());
                    graph.add_node(
                        node_id(class.id, position),
                        egraph_serialize::Node { op: op.clone(), children, eclass, cost, subsumed: false },
                    );
                }
                let chosen = class.chosen.map(|position| ("chosen".to_owned(), node_id(class.id, position)));
                let extra = chosen.into_iter().chain([("function".to_owned(), (*name).to_owned())]).collect();
                graph.class_data.insert(
                    class_id(class.id).into(),
                    egraph_serialize::ClassData { typ: Some(class.ty.clone()), extra },
                );
            }
            graph
                .root_eclasses
                .extend(itertools::Itertools::unique(picture.roots.iter()).map(|&root| class_id(root).into()));
        }
        let mut json = serde_json::to_value(&graph).expect("an e-graph has only string keys");
        // A class's data is a hash map, whose order differs from run to run.
        json.sort_all_objects();
        format!("{json:#}\n")
    }
}
