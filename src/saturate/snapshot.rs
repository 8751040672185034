//! The e-graph at one moment, as flat arrays. Matching reads this while the graph itself grows.

use egg::Id;

use super::language::Node;
use super::matcher::View;

#[derive(Default)]
pub(super) struct Snapshot {
    pub nodes: Vec<Node>,
    /// See [`View`] for these. An id that is not canonical has no nodes.
    starts: Vec<u32>,
    pub fresh: Vec<bool>,
    users: Vec<Vec<Id>>,
}

impl Snapshot {
    /// Takes `classes`, the sorted nodes of each id. A node is fresh unless `before` had it in the same class.
    pub fn take<'a>(&mut self, classes: impl Iterator<Item = impl Iterator<Item = &'a Node>>, before: &Snapshot) {
        self.nodes.clear();
        self.fresh.clear();
        self.starts.clear();
        self.starts.push(0);
        for (id, nodes) in classes.enumerate() {
            let mut old = before
                .starts
                .get(id..id + 2)
                .map_or(&[][..], |range| &before.nodes[range[0] as usize..range[1] as usize]);
            for node in nodes {
                old = &old[old.iter().take_while(|&other| other < node).count()..];
                self.fresh.push(old.first() != Some(node));
                self.nodes.push(node.clone());
            }
            self.starts.push(self.nodes.len() as u32);
        }
    }

    pub fn view(&self) -> View<'_> {
        View { nodes: &self.nodes, starts: &self.starts, fresh: &self.fresh, users: &self.users }
    }

    /// How many ids there are, canonical or not.
    pub fn ids(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each node's class and position.
    pub fn entries(&self) -> impl Iterator<Item = (Id, usize)> {
        self.starts
            .windows(2)
            .enumerate()
            .flat_map(|(id, range)| (range[0] as usize..range[1] as usize).map(move |node| (Id::from(id), node)))
    }

    pub fn find_users(&mut self) {
        let mut users = vec![Vec::new(); self.ids()];
        for (class, node) in self.entries() {
            self.nodes[node].children.iter().for_each(|&child| users[usize::from(child)].push(class));
        }
        self.users = users;
    }

    /// For each class, how many ops lie between it and the nearest fresh node below, up to `depth`.
    pub fn distances(&self, depth: usize) -> Vec<u8> {
        let mut distances = vec![u8::MAX; self.ids()];
        for (class, _) in self.entries().filter(|&(_, node)| self.fresh[node]) {
            distances[usize::from(class)] = 0;
        }
        for _ in 1..depth {
            let mut changed = false;
            for (class, node) in self.entries() {
                let distance = self.distance(node, &distances);
                if distance < distances[usize::from(class)] && usize::from(distance) < depth {
                    (distances[usize::from(class)], changed) = (distance, true);
                }
            }
            if !changed {
                break;
            }
        }
        distances
    }

    /// The same for one node, given that of each class.
    #[inline]
    pub fn distance(&self, node: usize, distances: &[u8]) -> u8 {
        let below = self.nodes[node].children.iter().map(|&child| distances[usize::from(child)].saturating_add(1));
        if self.fresh[node] { 0 } else { below.min().unwrap_or(u8::MAX) }
    }
}
