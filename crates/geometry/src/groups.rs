//! Union-find.

/// Groups of indices, each named by its lowest member.
pub struct Groups(Vec<usize>);

impl Groups {
    pub fn new(count: usize) -> Groups {
        Groups((0..count).collect())
    }

    /// Adds an index in a group of its own.
    pub fn push(&mut self) -> usize {
        self.0.push(self.0.len());
        self.0.len() - 1
    }

    pub fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Sorts items into their groups, in the order of each group's first item.
    pub fn gather<T>(&mut self, items: impl IntoIterator<Item = (usize, T)>) -> Vec<Vec<T>> {
        let (mut places, mut groups) = (vec![usize::MAX; self.0.len()], Vec::<Vec<T>>::new());
        for (index, item) in items {
            let place = &mut places[self.root(index)];
            if *place == usize::MAX {
                *place = groups.len();
                groups.push(Vec::new());
            }
            groups[*place].push(item);
        }
        groups
    }
}
