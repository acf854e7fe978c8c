//! Tree ensembles, as scikit-learn, XGBoost and LightGBM export them.

use std::collections::{HashMap, HashSet};

use super::kernel::Lanes;
use super::onnx::Node;

#[derive(Clone, Copy, Debug)]
enum Test {
    Below,
    AtMost,
    Above,
    AtLeast,
    Equal,
    Unequal,
}

#[derive(Clone, Debug)]
enum TreeNode {
    /// `next` is where to go if the test holds, and if it does not.
    Branch { feature: usize, test: Test, threshold: f32, next: [usize; 2] },
    /// What it adds to each of some scores.
    Leaf(Vec<(usize, f32)>),
}

#[derive(Clone, Debug)]
pub(super) struct Forest {
    nodes: Vec<TreeNode>,
    roots: Vec<usize>,
    /// One for each score.
    base_values: Vec<f64>,
    /// On the sum of the leaves: one, or one over the number of trees.
    factor: f64,
}

/// How the operator's output follows from the forest's scores.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Identity,
    Logistic,
    Softmax,
    /// These three make both classes of a single score s: as 1 − s and s, as −s and s, or as the logistic of those.
    Complement,
    Opposite,
    OppositeLogistic,
}

impl Test {
    fn named(mode: &[u8]) -> Option<Self> {
        Some(match mode {
            b"BRANCH_LT" => Self::Below,
            b"BRANCH_LEQ" => Self::AtMost,
            b"BRANCH_GT" => Self::Above,
            b"BRANCH_GTE" => Self::AtLeast,
            b"BRANCH_EQ" => Self::Equal,
            b"BRANCH_NEQ" => Self::Unequal,
            _ => return None,
        })
    }

    fn holds(self, value: f32, threshold: f32) -> bool {
        match self {
            Self::Below => value < threshold,
            Self::AtMost => value <= threshold,
            Self::Above => value > threshold,
            Self::AtLeast => value >= threshold,
            Self::Equal => value == threshold,
            Self::Unequal => value != threshold,
        }
    }
}

/// The number of scores, and what is made of them. The standard leaves two classes with one score open, so
/// this takes only the forms on which ONNX Runtime and the exporters agree.
fn scores_and_link(node: &Node) -> Option<(usize, Link)> {
    let link = match node.text("post_transform").unwrap_or(b"NONE") {
        b"NONE" => Link::Identity,
        b"LOGISTIC" => Link::Logistic,
        b"SOFTMAX" => Link::Softmax,
        _ => return None,
    };
    if node.op_type == "TreeEnsembleRegressor" {
        return (link == Link::Identity).then_some((node.integer("n_targets", 1).try_into().ok()?, link));
    }
    let named = node.attribute("classlabels_strings").map_or(0, |labels| labels.texts.len());
    let classes = node.integers("classlabels_int64s").len().max(named);
    if classes != 2 {
        return (classes > 2).then_some((classes, link));
    }
    if node.integers("class_ids").iter().any(|&class| class != 0) {
        return None;
    }
    let is_signed = node.floats("class_weights").iter().any(|&weight| weight < 0.0);
    match (link, is_signed) {
        (Link::Identity, false) => Some((1, Link::Complement)),
        (Link::Identity, true) => Some((1, Link::Opposite)),
        (Link::Logistic, true) => Some((1, Link::OppositeLogistic)),
        _ => None,
    }
}

impl Forest {
    /// `features` says where each column of its input lies. `None` if it is malformed, or of a form not known here.
    pub fn read(node: &Node, features: &[usize]) -> Option<(Self, Link)> {
        let (scores, link) = scores_and_link(node)?;
        if node.attributes.iter().any(|attribute| attribute.tensor.is_some()) || !(1..=1024).contains(&scores)
        {
            return None;
        }
        let (trees, ids) = (node.integers("nodes_treeids"), node.integers("nodes_nodeids"));
        let positions: HashMap<(i64, i64), usize> =
            trees.iter().copied().zip(ids.iter().copied()).zip(0..).collect();
        let modes = &node.attribute("nodes_modes")?.texts;
        let [columns, if_true, if_false] =
            ["nodes_featureids", "nodes_truenodeids", "nodes_falsenodeids"].map(|name| node.integers(name));
        let thresholds = node.floats("nodes_values");
        let (mut nodes, mut children) = (Vec::new(), HashSet::new());
        for (position, &tree) in trees.iter().enumerate() {
            if modes.get(position)? == b"LEAF" {
                nodes.push(TreeNode::Leaf(Vec::new()));
                continue;
            }
            let child = |ids: &[i64]| positions.get(&(tree, *ids.get(position)?)).copied();
            let next = [child(if_true)?, child(if_false)?];
            // With one parent for each node, no walk from a root can go round in a circle.
            if !next.iter().all(|&child| children.insert(child)) {
                return None;
            }
            nodes.push(TreeNode::Branch {
                feature: *features.get(usize::try_from(*columns.get(position)?).ok()?)?,
                test: Test::named(&modes[position])?,
                threshold: *thresholds.get(position)?,
                next,
            });
        }
        let roots = Vec::from_iter((0..nodes.len()).filter(|position| !children.contains(position)));
        if roots.len() != HashSet::<&i64>::from_iter(trees).len() {
            return None;
        }

        let prefix = if node.op_type == "TreeEnsembleRegressor" { "target" } else { "class" };
        let [trees, ids, targets] =
            ["treeids", "nodeids", "ids"].map(|name| node.integers(&format!("{prefix}_{name}")));
        for (entry, &weight) in node.floats(&format!("{prefix}_weights")).iter().enumerate() {
            let score = usize::try_from(*targets.get(entry)?).ok().filter(|&score| score < scores)?;
            match nodes.get_mut(*positions.get(&(*trees.get(entry)?, *ids.get(entry)?))?)? {
                TreeNode::Leaf(weights) => weights.push((score, weight)),
                TreeNode::Branch { .. } => return None,
            }
        }
        let base_values = match node.floats("base_values") {
            [] => vec![0.0; scores],
            given if given.len() == scores => given.iter().map(|&value| value.into()).collect(),
            _ => return None,
        };
        let factor = match node.text("aggregate_function").unwrap_or(b"SUM") {
            b"SUM" => 1.0,
            b"AVERAGE" => 1.0 / roots.len() as f64,
            _ => return None,
        };
        Some((Self { nodes, roots, base_values, factor }, link))
    }

    pub fn scores(&self) -> usize {
        self.base_values.len()
    }

    fn leaf(&self, mut position: usize, features: &[Lanes], row: usize) -> &[(usize, f32)] {
        loop {
            match &self.nodes[position] {
                TreeNode::Leaf(weights) => return weights,
                TreeNode::Branch { feature, test, threshold, next: [if_true, if_false] } => {
                    let holds = test.holds(features[*feature].0[row], *threshold);
                    position = if holds { *if_true } else { *if_false };
                }
            }
        }
    }

    pub fn apply(&self, features: &[Lanes], scores: &mut [Lanes], rows: usize) {
        for row in 0..rows {
            let mut sums = vec![0.0; self.scores()];
            for &root in &self.roots {
                for &(score, weight) in self.leaf(root, features, row) {
                    sums[score] += f64::from(weight);
                }
            }
            for ((score, sum), base) in scores.iter_mut().zip(sums).zip(&self.base_values) {
                score.0[row] = (base + self.factor * sum) as f32;
            }
        }
    }
}
