//! Which function of one side is which of the other.

use bstr::ByteSlice;
use hashbrown::HashMap;
use xhprof_profile::{Function, FunctionId};

use super::Tally;

type Sides = [Vec<FunctionId>; 2];

/// Finds each function's counterpart, though an edit may have moved it. Namesakes are told apart
/// by their file's name; within a file by their order if both sides have as many, else by line.
pub(super) fn pair_up(
    tallies: [&Tally; 2],
    mut pair: impl FnMut(Option<FunctionId>, Option<FunctionId>),
) {
    let all = tallies.map(|tally| {
        let ids = (0..).map(FunctionId).zip(&tally.rows);
        ids.filter(|(_, row)| row.ran).map(|(id, _)| id).collect()
    });
    let mut pair_in_order = |[old, new]: &Sides| {
        for index in 0..old.len().max(new.len()) {
            pair(old.get(index).copied(), new.get(index).copied());
        }
    };
    for namesakes in group(tallies, all, |function| (stem(function), function.detail_text())) {
        if namesakes.iter().all(|ids| ids.len() <= 1) {
            pair_in_order(&namesakes);
            continue;
        }
        for mut neighbours in group(tallies, namesakes, Function::file_name) {
            if neighbours[0].len() == neighbours[1].len() {
                for (ids, tally) in neighbours.iter_mut().zip(tallies) {
                    ids.sort_by_key(|&id| (&tally.function(id).file, tally.function(id).line));
                }
                pair_in_order(&neighbours);
            } else {
                let by_line =
                    group(tallies, neighbours, |function| (function.line, &function.name));
                by_line.iter().for_each(&mut pair_in_order);
            }
        }
    }
}

/// From PHP 8.4 a closure's name holds its line, as in `{closure:Cart::total():53}`.
fn stem(function: &Function) -> &[u8] {
    let name = &*function.name;
    name.find("{closure").map_or(name, |start| &name[..=start])
}

fn group<'a, Key: Eq + std::hash::Hash>(
    tallies: [&'a Tally; 2],
    sides: Sides,
    key: impl Fn(&'a Function) -> Key,
) -> Vec<Sides> {
    let mut groups: Vec<Sides> = Vec::new();
    let mut indices = HashMap::new();
    for (side, ids) in sides.into_iter().enumerate() {
        for id in ids {
            let index = *indices.entry(key(tallies[side].function(id))).or_insert_with(|| {
                groups.push(Sides::default());
                groups.len() - 1
            });
            groups[index][side].push(id);
        }
    }
    groups
}
