//! Dot products between feature descriptors, all against all.

use crate::Isa;

/// No element is above 127 and the length is at most 181, so that every dot product fits an `i16`.
pub type Descriptor = [u8; 128];

const TARGETS_PER_GROUP: usize = 32;
const QUERIES_PER_TILE: usize = 4;
/// This many queries share each pass over the targets, which do not fit the nearest caches.
const QUERIES_PER_PASS: usize = 16;

/// For each pair of elements, that pair of every target in the group.
type Group = [[[u8; 2]; TARGETS_PER_GROUP]; 64];
/// Each pair of a query's elements twice over, since a 32-bit broadcast is a plain load.
type Query = [u32; 64];
type Tile = [[i16; TARGETS_PER_GROUP]; QUERIES_PER_TILE];

/// Descriptors laid out to be compared with many others.
pub struct Targets {
    groups: Vec<Group>,
    count: usize,
}

impl Targets {
    pub fn new(descriptors: &[Descriptor]) -> Targets {
        let mut groups =
            vec![[[[0; 2]; TARGETS_PER_GROUP]; 64]; descriptors.len().div_ceil(TARGETS_PER_GROUP)];
        for (i, descriptor) in descriptors.iter().enumerate() {
            for (row, pair) in groups[i / TARGETS_PER_GROUP].iter_mut().zip(descriptor.as_chunks().0) {
                row[i % TARGETS_PER_GROUP] = *pair;
            }
        }
        Targets { groups, count: descriptors.len() }
    }

    /// Calls `each` with every query's index and its dot products with all targets.
    ///
    /// Mark `each` as `#[inline(always)]`, and its loops are vectorised for `isa` too.
    #[inline]
    pub fn dot_products(&self, isa: Isa, queries: &[Descriptor], mut each: impl FnMut(usize, &[i16])) {
        let mut rows = vec![[0; TARGETS_PER_GROUP]; QUERIES_PER_PASS * self.groups.len()];
        let mut spread = [[0; 64]; QUERIES_PER_PASS];
        isa.vectorise(
            #[inline(always)]
            || {
                for (pass, queries) in queries.chunks(QUERIES_PER_PASS).enumerate() {
                    for (spread, query) in spread.iter_mut().zip(queries) {
                        for (twice, pair) in spread.iter_mut().zip(query.as_chunks().0) {
                            *twice = u32::from(u16::from_le_bytes(*pair)) * 0x1_0001;
                        }
                    }
                    self.fill(isa, &spread, &mut rows);
                    for i in 0..queries.len() {
                        each(
                            pass * QUERIES_PER_PASS + i,
                            &rows[i * self.groups.len()..].as_flattened()[..self.count],
                        );
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn fill(&self, isa: Isa, queries: &[Query; QUERIES_PER_PASS], rows: &mut [[i16; TARGETS_PER_GROUP]]) {
        for (column, group) in self.groups.iter().enumerate() {
            for (tile_index, queries) in queries.as_chunks().0.iter().enumerate() {
                for (i, products) in tile(isa, queries, group).into_iter().enumerate() {
                    rows[(tile_index * QUERIES_PER_TILE + i) * self.groups.len() + column] = products;
                }
            }
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn tile(isa: Isa, queries: &[Query; QUERIES_PER_TILE], group: &Group) -> Tile {
    #[cfg(target_arch = "x86_64")]
    if isa.0 != crate::isa::Level::Portable {
        // SAFETY: every other level of x86-64 was detected together with AVX2.
        return unsafe { tile_avx2(queries, group) };
    }
    let mut tile = [[0i16; TARGETS_PER_GROUP]; QUERIES_PER_TILE];
    for (k, targets) in group.iter().enumerate() {
        for (sums, query) in tile.iter_mut().zip(queries) {
            let [first, second, ..] = query[k].to_le_bytes().map(i16::from);
            for (sum, [a, b]) in sums.iter_mut().zip(targets) {
                *sum = sum
                    .wrapping_add(first.wrapping_mul(i16::from(*a)))
                    .wrapping_add(second.wrapping_mul(i16::from(*b)));
            }
        }
    }
    tile
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn tile_avx2(queries: &[Query; QUERIES_PER_TILE], group: &Group) -> Tile {
    use std::arch::x86_64::*;
    let mut sums = [[_mm256_setzero_si256(); 2]; QUERIES_PER_TILE];
    for (k, targets) in group.iter().enumerate() {
        // SAFETY: both types are 64 bytes, and any bits are valid for either.
        let targets: [__m256i; 2] = unsafe { std::mem::transmute(*targets) };
        for (sums, query) in sums.iter_mut().zip(queries) {
            let pair = _mm256_set1_epi32(query[k] as i32);
            for (sum, targets) in sums.iter_mut().zip(targets) {
                *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(targets, pair));
            }
        }
    }
    // SAFETY: both types are 256 bytes, and any bits are valid for either.
    unsafe { std::mem::transmute(sums) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_matches_the_plain_dot_product() {
        let mut all: Vec<Descriptor> =
            (0..90).map(|i| std::array::from_fn(|k| ((i * 131 + k * k * 17 + i * k) % 26) as u8)).collect();
        let spike = std::array::from_fn(|k| if k < 2 { 127 } else { 0 });
        (all[0], all[89]) = (spike, spike);
        let (queries, targets) = all.split_at(21);
        let dot = |a: &Descriptor, b: &Descriptor| {
            a.iter().zip(b).map(|(&a, &b)| i16::from(a) * i16::from(b)).sum()
        };
        let plain: Vec<(usize, Vec<i16>)> = queries
            .iter()
            .map(|query| targets.iter().map(|target| dot(query, target)).collect())
            .enumerate()
            .collect();
        for isa in Isa::available() {
            let mut found = Vec::new();
            Targets::new(targets).dot_products(isa, queries, |i, row| found.push((i, row.to_vec())));
            assert_eq!(found, plain, "{}", isa.name());
        }
    }
}
