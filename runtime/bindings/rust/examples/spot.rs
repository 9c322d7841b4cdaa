//! Finds three discs in an image. The argument is the device: cpu (default) or cuda.

use std::error::Error;
use std::process::ExitCode;

use foveal::{Context, SpotOptions, SpotThreshold, View};

const HEIGHT: usize = 96;
const WIDTH: usize = 128;
const DISCS: [(usize, usize, usize); 3] = [(20, 30, 5), (48, 90, 12), (75, 40, 8)]; // y, x, radius

fn draw() -> Vec<u8> {
    let inside = |y: usize, x: usize| {
        DISCS.iter().any(|&(cy, cx, r)| y.abs_diff(cy).pow(2) + x.abs_diff(cx).pow(2) <= r * r)
    };
    (0..HEIGHT * WIDTH).map(|at| if inside(at / WIDTH, at % WIDTH) { 200 } else { 0 }).collect()
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut context = match std::env::args().nth(1).as_deref() {
        None | Some("cpu") => Context::cpu()?,
        Some("cuda") => Context::cuda(0)?,
        Some(other) => return Err(format!("the device is {other}, but must be cpu or cuda").into()),
    };
    let pixels = draw();
    let options = SpotOptions::default().threshold(SpotThreshold::Quantile(0.9));
    let spots = context.spot(View::new(&pixels, &[HEIGHT, WIDTH])?, &options)?;

    println!("{} objects on {}", spots.count.as_slice()[0], context.device_name());
    for centroid in spots.centroid.as_slice().chunks(2) {
        println!("y {:.0}, x {:.0}", centroid[0], centroid[1]);
    }
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
