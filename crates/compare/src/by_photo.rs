//! Orders work by the photos that it looks at, since only a few pictures are kept decoded.

use rayon::prelude::*;

/// The results are in the order of `items`.
pub(crate) fn map_by_photo<T: Sync, K: Ord + Send, R: Send>(
    items: &[T],
    photos: impl Fn(&T) -> K + Sync,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut order: Vec<_> = items.par_iter().map(&photos).zip(0..items.len()).collect();
    order.sort_unstable();
    let mut results: Vec<_> = order.into_par_iter().map(|(_, index)| (index, work(&items[index]))).collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn each_photo_has_one_turn_and_the_results_keep_their_order() {
        let (pool, opened) =
            (rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap(), Mutex::new(Vec::new()));
        let work = |&(photo, spot): &(u8, char)| {
            opened.lock().unwrap().push(photo);
            spot
        };
        let items = [(2, 'a'), (1, 'b'), (2, 'c'), (1, 'd')];
        assert_eq!(pool.install(|| map_by_photo(&items, |item| item.0, work)), ['a', 'b', 'c', 'd']);
        assert_eq!(opened.into_inner().unwrap(), [1, 1, 2, 2]);
    }
}
