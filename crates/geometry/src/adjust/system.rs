//! The sparse normal equations of the blocks, and their solution.

use faer::Side;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};

use super::unknowns::Six;

/// Which pairs of blocks meet, as one bit for each, in the lower triangle.
pub struct Pattern {
    blocks: usize,
    words_per_row: usize,
    bits: Vec<u64>,
    /// How many bits are set before each word, and last their total.
    ranks: Vec<u32>,
}

impl Pattern {
    /// `groups` passes on each set of blocks that meet in one point or equation.
    pub fn new(blocks: usize, groups: impl FnOnce(&mut dyn FnMut(&[usize]))) -> Pattern {
        let words_per_row = blocks.div_ceil(64);
        let mut bits = vec![0u64; blocks * words_per_row];
        let mut connect = |group: &[usize]| {
            for &row in group {
                for &column in group.iter().filter(|&&column| column <= row) {
                    bits[row * words_per_row + column / 64] |= 1 << (column % 64);
                }
            }
        };
        (0..blocks).for_each(|block| connect(&[block]));
        groups(&mut connect);
        let mut ranks = vec![0];
        for word in &bits {
            ranks.push(ranks[ranks.len() - 1] + word.count_ones());
        }
        Pattern { blocks, words_per_row, bits, ranks }
    }

    /// Where the block at `row` and `column <= row` is stored.
    #[inline]
    pub fn slot(&self, row: usize, column: usize) -> usize {
        let word = row * self.words_per_row + column / 64;
        (self.ranks[word] + (self.bits[word] & ((1 << (column % 64)) - 1)).count_ones()) as usize
    }

    fn slots(&self, row: usize) -> std::ops::Range<usize> {
        self.ranks[row * self.words_per_row] as usize..self.ranks[(row + 1) * self.words_per_row] as usize
    }

    fn columns(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..=row)
            .filter(move |column| self.bits[row * self.words_per_row + column / 64] >> (column % 64) & 1 == 1)
    }
}

pub struct Normal {
    pub matrix: Vec<[Six; 6]>,
    pub gradient: Vec<Six>,
    /// The diagonal before the points were eliminated, which scales the damping.
    pub curvature: Vec<Six>,
}

impl Normal {
    pub fn zeros(pattern: &Pattern) -> Normal {
        let vector = vec![[0.0; 6]; pattern.blocks];
        let matrix = vec![[[0.0; 6]; 6]; pattern.ranks[pattern.bits.len()] as usize];
        Normal { matrix, gradient: vector.clone(), curvature: vector }
    }

    /// Adds `N` equations with one weight, given their derivatives by distinct blocks.
    #[inline]
    pub fn add<const N: usize>(
        &mut self,
        pattern: &Pattern,
        errors: [f64; N],
        weight: f64,
        slopes: &[(usize, [Six; N])],
    ) {
        for (row, left) in slopes {
            let weighted = left.map(|six| six.map(|slope| slope * weight));
            for equation in 0..N {
                for place in 0..6 {
                    self.gradient[*row][place] += weighted[equation][place] * errors[equation];
                    self.curvature[*row][place] += weighted[equation][place] * left[equation][place];
                }
            }
            for (column, right) in slopes.iter().filter(|(column, _)| column <= row) {
                add_outer(&mut self.matrix[pattern.slot(*row, *column)], &weighted, right);
            }
        }
    }

    pub fn merged(mut self, other: Normal) -> Normal {
        let add = |to: &mut [Six], from: &[Six]| {
            to.as_flattened_mut().iter_mut().zip(from.as_flattened()).for_each(|(to, from)| *to += from);
        };
        add(self.matrix.as_flattened_mut(), other.matrix.as_flattened());
        add(&mut self.gradient, &other.gradient);
        add(&mut self.curvature, &other.curvature);
        self
    }
}

/// `block += leftᵀ right`.
#[inline(always)]
pub fn add_outer<const N: usize>(block: &mut [Six; 6], left: &[Six; N], right: &[Six; N]) {
    for (i, row) in block.iter_mut().enumerate() {
        for k in 0..N {
            for j in 0..6 {
                row[j] += left[k][i] * right[k][j];
            }
        }
    }
}

/// A sparse Cholesky factorisation whose ordering is found once.
pub struct Solver {
    structure: SymbolicSparseColMat<usize>,
    ordering: SymbolicLlt<usize>,
}

impl Solver {
    /// Rows of the lower triangle are stored as columns of the upper one.
    pub fn new(pattern: &Pattern) -> Option<Solver> {
        let (mut starts, mut indices) = (vec![0], Vec::new());
        for row in 0..pattern.blocks {
            let columns: Vec<usize> =
                pattern.columns(row).flat_map(|column| 6 * column..6 * column + 6).collect();
            for place in 0..6 {
                indices.extend_from_slice(&columns[..columns.len() - 5 + place]);
                starts.push(indices.len());
            }
        }
        let size = 6 * pattern.blocks;
        let structure = SymbolicSparseColMat::new_checked(size, size, starts, None, indices);
        let ordering = SymbolicLlt::try_new(structure.as_ref(), Side::Upper).ok()?;
        Some(Solver { structure, ordering })
    }

    /// The damped step, which is zero where a place is not `free`. `None` if it needs more damping.
    pub fn step(
        &self,
        pattern: &Pattern,
        mut normal: Normal,
        free: &[[bool; 6]],
        damping: f64,
    ) -> Option<Vec<Six>> {
        let mut values = Vec::with_capacity(self.structure.row_idx().len());
        for (row, free) in free.iter().enumerate() {
            let diagonal = &mut normal.matrix[pattern.slot(row, row)];
            for (place, curvature) in normal.curvature[row].iter().enumerate() {
                diagonal[place][place] += if free[place] { damping * curvature + 1e-12 } else { 1e100 };
            }
            for place in 0..6 {
                values.extend(normal.matrix[pattern.slots(row)].iter().flat_map(|block| block[place]));
                values.truncate(values.len() - 5 + place);
            }
        }
        let matrix = SparseColMatRef::new(self.structure.as_ref(), &values);
        let factor = Llt::try_new_with_symbolic(self.ordering.clone(), matrix, Side::Upper).ok()?;
        let mut solution = faer::Mat::from_fn(6 * pattern.blocks, 1, |i, _| -normal.gradient[i / 6][i % 6]);
        factor.solve_in_place(solution.as_mut());
        let step = free.iter().enumerate().map(|(block, free)| {
            std::array::from_fn(|place| if free[place] { solution[(6 * block + place, 0)] } else { 0.0 })
        });
        Some(step.collect())
    }
}
