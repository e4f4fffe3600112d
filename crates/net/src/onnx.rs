//! Writes a network as ONNX (opset 17): `image` (N, 3, H, W) in 0 to 1 gives `logits` (N, 1, H, W).

use prost::Message;

use crate::graph::Op;
use crate::weights::{Conv, Network};

impl Network {
    pub fn to_onnx(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let mut values: Vec<String> = Vec::new();
        for (node, convs) in self.graph.nodes.iter().zip(&self.convs) {
            let input = |slot: usize| values[node.inputs[slot]].as_str();
            values.push(match node.op {
                Op::Input => {
                    let (four, two) = (writer.constant(&[], &[4.0]), writer.constant(&[], &[2.0]));
                    let scaled = writer.op("Mul", &["image", &four], Vec::new());
                    writer.op("Sub", &[&scaled, &two], Vec::new())
                }
                Op::Unit { stride } => {
                    let sum = writer.conv(input(0), &convs[0], stride);
                    writer.op("Relu", &[&sum], Vec::new())
                }
                Op::Projection => writer.conv(input(0), &convs[0], 1),
                Op::Cbam { cell } => writer.cbam(input(0), convs, cell),
                Op::MaxPool => writer.pool("MaxPool", input(0), 2),
                Op::AddUpsampled => {
                    let coarse = writer.upsample(input(1), 2);
                    writer.op("Add", &[input(0), &coarse], Vec::new())
                }
                Op::ShuffledHead => {
                    let logits = writer.conv(input(0), &convs[0], 1);
                    writer.op("DepthToSpace", &[&logits], vec![Attribute::int("blocksize", 2)])
                }
            });
        }
        let mut graph = writer.graph;
        graph.node.last_mut().expect("a graph has nodes").output = vec!["logits".into()];
        (graph.name, graph.input, graph.output) =
            (self.graph.name.into(), vec![images("image", 3)], vec![images("logits", 1)]);
        let doc_string =
            format!("Crack logits for sRGB in 0 to 1. H and W are multiples of {}.", self.graph.grid);
        let opset_import = Some(OperatorSet { version: 17 });
        Model {
            ir_version: 8,
            producer_name: "hairline".into(),
            doc_string,
            graph: Some(graph),
            opset_import,
        }
        .encode_to_vec()
    }
}

#[derive(Default)]
struct Writer {
    graph: GraphProto,
}

impl Writer {
    fn op(&mut self, op_type: &str, inputs: &[&str], attribute: Vec<Attribute>) -> String {
        let name = format!("{op_type}_{}", self.graph.node.len());
        let input = inputs.iter().map(|&input| input.into()).collect();
        self.graph.node.push(NodeProto {
            input,
            output: vec![name.clone()],
            op_type: op_type.into(),
            attribute,
        });
        name
    }

    fn constant(&mut self, shape: &[usize], values: &[f32]) -> String {
        let name = format!("constant_{}", self.graph.initializer.len());
        let dims = shape.iter().map(|&side| side as i64).collect();
        self.graph.initializer.push(Tensor {
            dims,
            data_type: FLOAT,
            float_data: values.to_vec(),
            name: name.clone(),
        });
        name
    }

    fn conv(&mut self, input: &str, conv: &Conv, stride: usize) -> String {
        let weights = self.constant(&[conv.bias.len(), conv.inputs, conv.kernel, conv.kernel], &conv.weights);
        let bias = self.constant(&[conv.bias.len()], &conv.bias);
        let attributes =
            vec![Attribute::ints("pads", &[conv.kernel / 2; 4]), Attribute::ints("strides", &[stride; 2])];
        self.op("Conv", &[input, &weights, &bias], attributes)
    }

    fn pool(&mut self, op_type: &str, input: &str, side: usize) -> String {
        self.op(
            op_type,
            &[input],
            ["kernel_shape", "strides"].map(|name| Attribute::ints(name, &[side; 2])).into(),
        )
    }

    fn upsample(&mut self, input: &str, factor: usize) -> String {
        let scales = self.constant(&[4], &[1.0, 1.0, factor as f32, factor as f32]);
        let attributes = vec![
            Attribute::text("coordinate_transformation_mode", "asymmetric"),
            Attribute::text("nearest_mode", "floor"),
        ];
        self.op("Resize", &[input, "", &scales], attributes)
    }

    fn cbam(&mut self, input: &str, convs: &[Conv], cell: usize) -> String {
        let [mean, peak] = ["AveragePool", "MaxPool"].map(|pool| {
            let pooled = self.pool(pool, input, cell);
            let squeezed = self.conv(&pooled, &convs[0], 1);
            let hidden = self.op("Relu", &[&squeezed], Vec::new());
            self.conv(&hidden, &convs[1], 1)
        });
        let sum = self.op("Add", &[&mean, &peak], Vec::new());
        let gates = self.op("Sigmoid", &[&sum], Vec::new());
        let gates = self.upsample(&gates, cell);
        let gated = self.op("Mul", &[input, &gates], Vec::new());

        let [mean, peak] =
            ["ReduceMean", "ReduceMax"].map(|op| self.op(op, &[&gated], vec![Attribute::ints("axes", &[1])]));
        let summary = self.op("Concat", &[&mean, &peak], vec![Attribute::int("axis", 1)]);
        let sum = self.conv(&summary, &convs[2], 1);
        let gates = self.op("Sigmoid", &[&sum], Vec::new());
        self.op("Mul", &[&gated, &gates], Vec::new())
    }
}

fn images(name: &str, channels: i64) -> ValueInfo {
    let free = |name: &str| Dimension { dim_value: None, dim_param: Some(name.into()) };
    let dim = vec![free("N"), Dimension { dim_value: Some(channels), dim_param: None }, free("H"), free("W")];
    let tensor_type = Some(TensorType { elem_type: FLOAT, shape: Some(Shape { dim }) });
    ValueInfo { name: name.into(), kind: Some(Type { tensor_type }) }
}

impl Attribute {
    fn int(name: &str, value: i64) -> Attribute {
        Attribute { name: name.into(), i: value, kind: 2, ..Attribute::default() }
    }

    fn text(name: &str, value: &str) -> Attribute {
        Attribute { name: name.into(), s: value.into(), kind: 3, ..Attribute::default() }
    }

    fn ints(name: &str, values: &[usize]) -> Attribute {
        Attribute {
            name: name.into(),
            ints: values.iter().map(|&v| v as i64).collect(),
            kind: 7,
            ..Attribute::default()
        }
    }
}

const FLOAT: i32 = 1;

/// The fields of `onnx.proto` that are written, with their tags.
macro_rules! messages {
    ($($name:ident { $($field:ident: $kind:ty = ($($prost:tt)*),)* })*) => {$(
        #[derive(Clone, Message)]
        struct $name {
            $(#[prost($($prost)*)] $field: $kind,)*
        }
    )*};
}

messages! {
    Model {
        ir_version: i64 = (int64, tag = "1"),
        producer_name: String = (string, tag = "2"),
        doc_string: String = (string, tag = "6"),
        graph: Option<GraphProto> = (message, optional, tag = "7"),
        opset_import: Option<OperatorSet> = (message, optional, tag = "8"),
    }
    OperatorSet {
        version: i64 = (int64, tag = "2"),
    }
    GraphProto {
        node: Vec<NodeProto> = (message, repeated, tag = "1"),
        name: String = (string, tag = "2"),
        initializer: Vec<Tensor> = (message, repeated, tag = "5"),
        input: Vec<ValueInfo> = (message, repeated, tag = "11"),
        output: Vec<ValueInfo> = (message, repeated, tag = "12"),
    }
    NodeProto {
        input: Vec<String> = (string, repeated, tag = "1"),
        output: Vec<String> = (string, repeated, tag = "2"),
        op_type: String = (string, tag = "4"),
        attribute: Vec<Attribute> = (message, repeated, tag = "5"),
    }
    Attribute {
        name: String = (string, tag = "1"),
        i: i64 = (int64, tag = "3"),
        s: String = (string, tag = "4"),
        ints: Vec<i64> = (int64, repeated, tag = "8"),
        kind: i32 = (int32, tag = "20"),
    }
    Tensor {
        dims: Vec<i64> = (int64, repeated, tag = "1"),
        data_type: i32 = (int32, tag = "2"),
        float_data: Vec<f32> = (float, repeated, tag = "4"),
        name: String = (string, tag = "8"),
    }
    ValueInfo {
        name: String = (string, tag = "1"),
        kind: Option<Type> = (message, optional, tag = "2"),
    }
    Type {
        tensor_type: Option<TensorType> = (message, optional, tag = "1"),
    }
    TensorType {
        elem_type: i32 = (int32, tag = "1"),
        shape: Option<Shape> = (message, optional, tag = "2"),
    }
    Shape {
        dim: Vec<Dimension> = (message, repeated, tag = "1"),
    }
    Dimension {
        dim_value: Option<i64> = (int64, optional, tag = "1"),
        dim_param: Option<String> = (string, optional, tag = "2"),
    }
}
