//! The lean networks: a CBAM-Unet that starts at half resolution, adds its skips and ends in a pixel shuffle.

use crate::graph::{Graph, Op};

/// The side of a channel-attention cell, in photo pixels.
const CELL: usize = 128;

pub(crate) fn graphs() -> [Graph; 2] {
    [lean_unet("lean-base", [32, 48, 96, 128, 192]), lean_unet("lean-small", [16, 32, 64, 96, 128])]
}

fn lean_unet(name: &'static str, widths: [usize; 5]) -> Graph {
    let mut graph = Graph::new(name, CELL);
    let (mut x, mut skips) = (Graph::INPUT, Vec::new());
    for (level, &width) in widths.iter().enumerate() {
        let stride = if level == 0 { 2 } else { 1 };
        x = graph.add(format!("down.{level}.0"), Op::Unit { stride }, &[x], width);
        x = graph.add(format!("down.{level}.1"), Op::Unit { stride: 1 }, &[x], width);
        if level + 1 < widths.len() {
            x = graph.add(format!("attend.{level}"), Op::Cbam { cell: CELL >> (level + 1) }, &[x], width);
            skips.push(x);
            x = graph.add(format!("pool.{level}"), Op::MaxPool, &[x], width);
        }
    }
    for (level, skip) in skips.into_iter().enumerate().rev() {
        x = graph.add(format!("reduce.{level}"), Op::Projection, &[x], widths[level]);
        x = graph.add(format!("sum.{level}"), Op::AddUpsampled, &[skip, x], widths[level]);
        x = graph.add(format!("up.{level}"), Op::Unit { stride: 1 }, &[x], widths[level]);
    }
    graph.add("head".into(), Op::ShuffledHead, &[x], 1);
    graph
}
