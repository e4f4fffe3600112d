//! The command line.

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match cli::Command::parse().run() {
        Ok(text) => {
            // A reader that closed the pipe has what it wanted.
            let _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
            ExitCode::SUCCESS
        }
        Err(error) => {
            let text = format!("{error:#}");
            eprintln!("error: {}", Vec::from_iter(text.lines().map(cli::printable)).join("\n"));
            ExitCode::FAILURE
        }
    }
}
