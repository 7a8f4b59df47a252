//! Adds up the bytes below each variable and property that a walk has passed through.

use hashbrown::HashMap;

use super::Site;

/// A holder has at least this share of all that was reached.
const LEAST_SHARE: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u32);

/// `Label` is whatever names a place to the caller.
pub struct Owners<Label> {
    /// Each with the owner that leads to it, and its own bytes. A root leads to itself.
    all: Vec<(Label, Owner, i64)>,
    samples: Vec<(Owner, Site, i64)>,
}

pub struct Held<Label> {
    pub label: Label,
    pub bytes: i64,
    /// Where its sampled blocks were allocated.
    pub sites: HashMap<Site, i64>,
}

impl<Label> Default for Owners<Label> {
    fn default() -> Self {
        Self { all: Vec::new(), samples: Vec::new() }
    }
}

impl<Label> Owners<Label> {
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn add(&mut self, label: Label, through: Option<Owner>) -> Owner {
        let owner = Owner(self.all.len() as u32);
        self.all.push((label, through.unwrap_or(owner), 0));
        owner
    }

    pub fn charge(&mut self, owner: Owner, bytes: usize, sample: Option<(Site, i64)>) {
        self.all[owner.0 as usize].2 += bytes as i64;
        self.samples.extend(sample.map(|(site, bytes)| (owner, site, bytes)));
    }

    /// The innermost places that each hold much. What is in a smaller one goes to the place that leads to it.
    pub fn holders(mut self) -> Vec<Held<Label>> {
        let least = (self.all.iter().map(|owner| owner.2).sum::<i64>() / LEAST_SHARE).max(1);
        for index in (0..self.all.len()).rev() {
            let (_, Owner(outer), bytes) = self.all[index];
            if bytes < least && outer as usize != index {
                self.all[outer as usize].2 += bytes;
            }
        }
        let (mut held, mut holder_of) = (Vec::new(), Vec::<Option<usize>>::new());
        for (label, Owner(outer), bytes) in self.all {
            if bytes >= least {
                held.push(Held { label, bytes, sites: HashMap::new() });
            }
            let outer = holder_of.get(outer as usize).copied().flatten();
            holder_of.push(if bytes >= least { Some(held.len() - 1) } else { outer });
        }
        for (Owner(owner), site, bytes) in self.samples {
            if let Some(index) = holder_of[owner as usize] {
                *held[index].sites.entry(site).or_default() += bytes;
            }
        }
        held
    }
}
