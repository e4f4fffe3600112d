//! Runs the network alone, for the benchmarks: `logits WEIGHTS int8|f32 REPEATS IMAGE [OUTPUT]`
//!
//! Prints the instruction set and the seconds of each run; writes the logits as little-endian `f32`.

use std::{env, error::Error, fs, time::Instant};

use hairline_kernels::Isa;
use hairline_net::{Executor, Network, Precision};
use hairline_photo::Photo;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [weights, precision, repeats, image, output @ ..] = &arguments[..] else {
        return Err("usage: logits WEIGHTS int8|f32 REPEATS IMAGE [OUTPUT]".into());
    };
    let precision = if precision == "int8" { Precision::Int8 } else { Precision::F32 };
    let executor = Executor::new(&Network::read(&fs::read(weights)?)?, precision, Isa::best());
    let image = Photo::decode(&fs::read(image)?)?.upright();
    println!("{}", Isa::best().name());
    for _ in 0..repeats.parse()? {
        let start = Instant::now();
        std::hint::black_box(executor.logits(&image, |logit| logit > 0.0));
        println!("{}", start.elapsed().as_secs_f64());
    }
    if let [output] = output {
        fs::write(output, bytemuck::cast_slice(&executor.logits(&image, f32::to_le_bytes).pixels))?;
    }
    Ok(())
}
