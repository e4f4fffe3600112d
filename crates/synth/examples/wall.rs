//! Writes a cracked wall as a JPEG and prints the truth: `wall FILE [SEED]`.

use std::error::Error;

use hairline_synth::{CameraEffects, Concrete, Scatter, Wall, WallOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().ok_or("usage: wall FILE [SEED]")?;
    let seed = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    let options =
        WallOptions { concrete: Concrete { seed, ..Concrete::default() }, ..WallOptions::default() };
    let mut wall = Wall::new(&options);
    wall.scatter_cracks(&Scatter { seed, ..Scatter::at_resolution(options.mm_per_px) });
    std::fs::write(file, wall.jpeg(&CameraEffects::random(seed)))?;
    for crack in wall.cracks() {
        let (length, mean, max) =
            (crack.length_mm(), crack.mean_width_mm(), crack.max_width_mm(options.mm_per_px));
        println!("{length:6.1} mm long, {mean:.2} mm wide, at most {max:.2} mm");
    }
    Ok(())
}
