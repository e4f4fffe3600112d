//! Weights files.

use std::collections::HashMap;

use hairline_net::{Architecture, BUILT_IN, Network};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

/// The file as another program would save it: with other metadata, and with one tensor added or replaced.
fn resaved(file: &[u8], metadata: &[(&str, &str)], tensor: (&str, Dtype, &[usize], &[u8])) -> Vec<u8> {
    let mut tensors: HashMap<_, _> = SafeTensors::deserialize(file).unwrap().tensors().into_iter().collect();
    tensors.insert(tensor.0.into(), TensorView::new(tensor.1, tensor.2.to_vec(), tensor.3).unwrap());
    let metadata = metadata.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    safetensors::serialize(tensors, Some(metadata)).unwrap()
}

const COUNTER: (&str, Dtype, &[usize], &[u8]) =
    ("down.0.0.norm.num_batches_tracked", Dtype::I64, &[], &[0; 8]);

#[test]
fn a_file_keeps_its_network_tile_ranges_and_notes() {
    let mut yolo = Network::seeded("yolov8n-seg+p2+dcn".parse().unwrap(), 7);
    yolo.tile = 320;
    yolo.notes.extend([("steps", "12"), ("data", "piers")].map(|(key, value)| (key.into(), value.into())));
    let lean = Network::read(BUILT_IN[1].1).unwrap();
    assert!(lean.ranges.is_some());
    for network in [yolo, lean] {
        let file = network.to_safetensors();
        let read = Network::read(&file).unwrap();
        assert_eq!((read.architecture, read.tile), (network.architecture, network.tile));
        assert!(
            read.values == network.values && read.ranges == network.ranges && read.notes == network.notes
        );
        assert!(read.to_safetensors() == file);
    }
}

#[test]
fn the_seed_decides_the_initial_weights() {
    let [first, again, other] = [1, 1, 2].map(|seed| Network::seeded(Architecture::LeanSmall, seed).values);
    assert!(first == again && first != other);
}

#[test]
fn a_state_dict_is_known_by_its_tensors() {
    for architecture in [Architecture::LeanBase, Architecture::Unet, Architecture::CbamUnet] {
        let file = resaved(&Network::seeded(architecture, 1).to_safetensors(), &[("format", "pt")], COUNTER);
        let read = Network::read(&file).unwrap();
        assert_eq!((read.architecture, read.tile), (architecture, 256));
    }
}

#[test]
fn a_damaged_or_foreign_file_is_refused_with_the_cause() {
    let lean = BUILT_IN[1].1;
    let yolo = Network::seeded("yolov5n-seg".parse().unwrap(), 1).to_safetensors();
    let bias = |dtype, shape: &[usize], data: &[u8]| resaved(lean, &[], ("head.bias", dtype, shape, data));
    let mut unfinished = lean.to_vec();
    unfinished[lean.len() / 2..].fill(0);
    let mut overflowing = Network::read(lean).unwrap();
    overflowing.ranges.as_mut().unwrap().values_mut().for_each(|range| *range = [f32::MIN, f32::MAX]);
    let cases = [
        (overflowing.to_safetensors(), "activation ranges"),
        (Vec::new(), "not a safetensors file"),
        (lean[..100_000].to_vec(), "cut short"),
        (b"PK\x03\x04 and so on".to_vec(), "save the state_dict as safetensors"),
        (unfinished, "of lean-small is all zeros"),
        (resaved(&yolo, &[], COUNTER), "names no network"),
        (resaved(lean, &[("network", "segformer")], COUNTER), "no network is called \"segformer\""),
        (resaved(lean, &[("network", "fcn")], COUNTER), "tensor stem.conv.weight of fcn is missing"),
        (resaved(lean, &[("activation_ranges", "{}")], COUNTER), "activation ranges"),
        (resaved(&yolo, &[("network", "yolov5n-seg"), ("tile", "100")], COUNTER), "not a multiple of 32"),
        (resaved(&yolo, &[("network", "yolov5n-seg"), ("tile", "0")], COUNTER), "its tile is \"0\""),
        (resaved(&yolo, &[("network", "yolov5n-seg"), ("tile", "65536")], COUNTER), "up to 2048"),
        (bias(Dtype::F32, &[1], &[0; 4]), "head.bias of lean-small has the shape [1], not [4]"),
        (bias(Dtype::I8, &[4], &[0; 4]), "head.bias of lean-small is I8"),
        (bias(Dtype::F32, &[4], &f32::NAN.to_le_bytes().repeat(4)), "not finite"),
        (bias(Dtype::F32, &[4], &1e36f32.to_le_bytes().repeat(4)), "far larger"),
    ];
    for (file, cause) in cases {
        let message = Network::read(&file).map(|read| read.architecture).expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
}
