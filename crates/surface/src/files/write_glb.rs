//! A textured mesh and coloured lines as binary glTF.

use serde_json::{Value, json};

use super::{GLB_BINARY, GLB_JSON, GLB_MAGIC, gl};
use crate::{Mesh, Texture};

/// A named set of polylines, such as the branches of a crack.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    pub name: String,
    /// Each point has a position, in the mesh's frame, and an sRGB colour.
    pub branches: Vec<Vec<([f32; 3], [u8; 3])>>,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views.push(json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() }));
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor<T: bytemuck::Pod>(&mut self, items: &[T], target: u32, mut accessor: Value) -> usize {
        let view = self.view(bytemuck::cast_slice(items));
        self.views[view]["target"] = target.into();
        (accessor["bufferView"], accessor["count"]) = (view.into(), items.len().into());
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    /// Turns z up into y up.
    fn positions(&mut self, positions: impl Iterator<Item = [f32; 3]>) -> usize {
        let turned: Vec<[f32; 3]> = positions.map(|[x, y, z]| [x, z, -y]).collect();
        let extreme =
            |pick: fn(f32, f32) -> f32| [0, 1, 2].map(|axis| turned.iter().map(|at| at[axis]).reduce(pick));
        let kind = json!({ "componentType": gl::FLOAT, "type": "VEC3", "min": extreme(f32::min), "max": extreme(f32::max) });
        self.accessor(&turned, gl::ARRAY_BUFFER, kind)
    }

    fn indices(&mut self, indices: &[u32]) -> usize {
        self.accessor(
            indices,
            gl::ELEMENT_ARRAY_BUFFER,
            json!({ "componentType": gl::UNSIGNED_INT, "type": "SCALAR" }),
        )
    }
}

fn linear_light(srgb: u8) -> f32 {
    let value = f32::from(srgb) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4).min(1.0) }
}

/// The input has z up and the file y up. Materials are unlit, since photos carry their own light.
pub fn glb(mesh: &Mesh, texture: &Texture, lines: &[Lines]) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let [mut images, mut textures, mut materials, mut meshes, mut primitives] = [const { Vec::new() }; 5];
    let unlit = |mut colours: Value| {
        colours["metallicFactor"] = 0.into();
        json!({ "pbrMetallicRoughness": colours, "doubleSided": true, "extensions": { "KHR_materials_unlit": {} } })
    };
    for (part, page) in
        texture.parts(mesh).iter().zip(&texture.pages).filter(|(part, _)| !part.triangles.is_empty())
    {
        let texels = json!({ "componentType": gl::UNSIGNED_SHORT, "type": "VEC2", "normalized": true });
        let attributes = json!({
            "POSITION": buffer.positions(part.positions.iter().copied()),
            "TEXCOORD_0": buffer.accessor(&part.texels, gl::ARRAY_BUFFER, texels),
        });
        let (indices, number) = (buffer.indices(part.triangles.as_flattened()), images.len());
        primitives.push(json!({ "attributes": attributes, "indices": indices, "material": number }));
        images.push(json!({ "bufferView": buffer.view(page), "mimeType": "image/jpeg" }));
        textures.push(json!({ "source": number, "sampler": 0 }));
        materials.push(unlit(json!({ "baseColorTexture": { "index": number } })));
    }
    if !primitives.is_empty() {
        meshes.push(json!({ "name": "surface", "primitives": primitives }));
    }
    for Lines { name, branches } in lines {
        let (mut segments, mut first) = (Vec::new(), 0);
        for branch in branches {
            segments.extend((first + 1..first + branch.len() as u32).flat_map(|end| [end - 1, end]));
            first += branch.len() as u32;
        }
        if segments.is_empty() {
            continue;
        }
        if materials.len() == images.len() {
            materials.push(unlit(json!({})));
        }
        let colours: Vec<[f32; 3]> =
            branches.iter().flatten().map(|(_, colour)| colour.map(linear_light)).collect();
        let attributes = json!({
            "POSITION": buffer.positions(branches.iter().flatten().map(|&(position, _)| position)),
            "COLOR_0": buffer.accessor(&colours, gl::ARRAY_BUFFER, json!({ "componentType": gl::FLOAT, "type": "VEC3" })),
        });
        let indices = buffer.indices(&segments);
        let primitive = json!({ "attributes": attributes, "indices": indices, "material": images.len(), "mode": gl::LINES });
        meshes.push(json!({ "name": name, "primitives": [primitive] }));
    }

    let mut document = json!({ "asset": { "version": "2.0", "generator": "hairline" } });
    if !meshes.is_empty() {
        let nodes =
            meshes.iter().enumerate().map(|(number, mesh)| json!({ "mesh": number, "name": mesh["name"] }));
        let sampler = json!({ "wrapS": gl::CLAMP_TO_EDGE, "wrapT": gl::CLAMP_TO_EDGE });
        let lists = [
            ("scenes", vec![json!({ "nodes": (0..meshes.len()).collect::<Vec<_>>() })]),
            ("nodes", nodes.collect()),
            ("samplers", images.first().map(|_| sampler).into_iter().collect()),
            ("meshes", meshes),
            ("materials", materials),
            ("textures", textures),
            ("images", images),
            ("accessors", buffer.accessors),
            ("bufferViews", buffer.views),
            ("buffers", vec![json!({ "byteLength": buffer.bytes.len() })]),
            ("extensionsUsed", vec!["KHR_materials_unlit".into()]),
        ];
        // glTF forbids empty lists.
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .for_each(|(name, list)| document[name] = list.into());
        document["scene"] = 0.into();
    }
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let mut file = [GLB_MAGIC, &2u32.to_le_bytes(), &[0; 4]].concat();
    for (kind, chunk) in
        [(GLB_JSON, text), (GLB_BINARY, buffer.bytes)].iter().filter(|(_, chunk)| !chunk.is_empty())
    {
        [&(chunk.len() as u32).to_le_bytes(), *kind, chunk]
            .into_iter()
            .for_each(|bytes| file.extend_from_slice(bytes));
    }
    let length = file.len() as u32;
    file[8..12].copy_from_slice(&length.to_le_bytes());
    file
}
