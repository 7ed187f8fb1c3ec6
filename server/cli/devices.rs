//! Pairing, listing and revoking devices.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use clap::Subcommand;
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use ureq::http::Method;

use super::client::Client;
use super::print;
use crate::model::{Device, Pairing};
use crate::text::encode_url_component;

#[derive(Subcommand)]
pub enum DeviceCommand {
    /// Show a QR code that signs one phone in
    Pair,
    /// List the browsers and phones that are signed in
    Devices,
    /// Sign one device out immediately
    Revoke {
        /// Its id or name
        device: String,
    },
    /// Sign all devices out, and replace the token
    RotateToken,
}

pub fn run(client: &Client, command: DeviceCommand, as_json: bool) -> Result<()> {
    match command {
        DeviceCommand::Pair => {
            let pairing: Pairing = client.post("/pairings", &())?;
            if !as_json {
                print_qr_code(&pairing.url)?;
            }
            print::print_result(as_json, &pairing, |Pairing { url, seconds, .. }| {
                format!(
                    "Scan this, or open the link. It works once, within {} minutes.\n\n  {url}",
                    seconds / 60
                )
            })
        }
        DeviceCommand::Devices => {
            print::print_result(as_json, &client.get::<Vec<_>>("/devices")?, |devices| {
                format_device_table(devices)
            })
        }
        DeviceCommand::Revoke { device } => {
            let path = format!("/devices/{}", encode_url_component(&device));
            let device: Device = client.send(Method::DELETE, &path, Vec::new())?;
            print::print_result(as_json, &device, |device| format!("{} is signed out", device.name))
        }
        DeviceCommand::RotateToken => {
            print::print_result(as_json, &client.post::<()>("/token", &())?, |()| {
                "The token is replaced and every device is signed out. `agentgrid open` signs a browser in."
                    .into()
            })
        }
    }
}

fn print_qr_code(url: &str) -> Result<()> {
    let mut output = std::io::stdout();
    // Black on white in every theme, since some scanners cannot read an inverted code.
    let (colors, reset) = if output.is_terminal() { ("\x1b[38;5;16;48;5;231m", "\x1b[m") } else { ("", "") };
    for line in QrCode::new(url)?.render::<Dense1x2>().build().lines() {
        writeln!(output, "{colors}{line}{reset}")?;
    }
    Ok(writeln!(output)?)
}

fn format_device_table(devices: &[Device]) -> String {
    let format_time = |timestamp| format!("{} ago", print::format_age(timestamp));
    let format_row = |device: &Device| {
        let push = if device.push { "on" } else { "off" };
        [
            device.id.clone(),
            device.name.clone(),
            format_time(device.created),
            if device.connected { "now".into() } else { format_time(device.last_used) },
            device.push_error.as_ref().map_or(push.into(), |error| format!("{push}: {error}")),
        ]
    };
    print::format_table(["ID", "NAME", "ADDED", "USED", "PUSH"], devices.iter().map(format_row))
}
