//! What touches what in a mesh.

/// The triangles around each vertex.
pub(crate) struct Fans {
    starts: Vec<u32>,
    triangles: Vec<u32>,
}

impl Fans {
    pub fn new(vertices: usize, triangles: &[[u32; 3]]) -> Fans {
        let mut starts = vec![0; vertices + 1];
        triangles.as_flattened().iter().for_each(|&vertex| starts[vertex as usize] += 1);
        for vertex in 0..vertices {
            starts[vertex + 1] += starts[vertex];
        }
        let mut fans = vec![0; 3 * triangles.len()];
        for (corner, &vertex) in triangles.as_flattened().iter().enumerate().rev() {
            starts[vertex as usize] -= 1;
            fans[starts[vertex as usize] as usize] = (corner / 3) as u32;
        }
        Fans { starts, triangles: fans }
    }

    pub fn of(&self, vertex: u32) -> &[u32] {
        &self.triangles[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// The triangle across each of a triangle's edges, or itself at a border.
    pub fn neighbours(&self, triangles: &[[u32; 3]], own: u32) -> [u32; 3] {
        let [a, b, c] = triangles[own as usize];
        [(a, b), (b, c), (c, a)].map(|(from, to)| {
            let shares_edge = |other: &u32| *other != own && triangles[*other as usize].contains(&to);
            self.of(from).iter().copied().find(shares_edge).unwrap_or(own)
        })
    }
}
