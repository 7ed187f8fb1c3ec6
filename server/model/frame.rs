//! The stream's binary frames: a [`FrameKind`] byte, the channel as a big-endian `u32`, then the payload.

use bytes::{Buf, Bytes};

use super::{Channel, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FrameKind {
    /// From the server: bytes for the terminal.
    Output = 0,
    /// From the server: columns and rows as big-endian `u16`, a byte that is 1 if all history is
    /// included, then bytes that bring a freshly reset terminal of that size to the present state.
    Snapshot = 1,
    /// From the server: columns and rows. The size changes at this point of the output.
    Resize = 2,
    /// From the client: keys or a paste. The view takes over the size.
    Keys = 3,
    /// From the client: mouse reports, which leave the size with its owner.
    Pointer = 4,
}

pub struct BinaryFrame {
    pub kind: FrameKind,
    pub channel: Channel,
    pub payload: Bytes,
}

impl BinaryFrame {
    pub fn encode_output(channel: Channel, bytes: &[u8]) -> Vec<u8> {
        encode_frame(FrameKind::Output, channel, &[], bytes)
    }

    pub fn encode_snapshot(channel: Channel, size: Size, has_history: bool, bytes: &[u8]) -> Vec<u8> {
        encode_frame(
            FrameKind::Snapshot,
            channel,
            &[encode_size(size), vec![has_history.into()]].concat(),
            bytes,
        )
    }

    pub fn encode_resize(channel: Channel, size: Size) -> Vec<u8> {
        encode_frame(FrameKind::Resize, channel, &encode_size(size), &[])
    }

    pub fn encode_keys(channel: Channel, bytes: &[u8]) -> Vec<u8> {
        encode_frame(FrameKind::Keys, channel, &[], bytes)
    }

    pub fn encode_pointer(channel: Channel, bytes: &[u8]) -> Vec<u8> {
        encode_frame(FrameKind::Pointer, channel, &[], bytes)
    }

    pub fn decode(mut bytes: Bytes) -> Option<Self> {
        use FrameKind::*;
        let kind_byte = bytes.try_get_u8().ok()?;
        let kind =
            [Output, Snapshot, Resize, Keys, Pointer].into_iter().find(|&kind| kind as u8 == kind_byte)?;
        Some(Self { kind, channel: bytes.try_get_u32().ok()?, payload: bytes })
    }

    /// Consumes the columns and rows at the start of `payload`.
    pub fn take_size(&mut self) -> Option<Size> {
        Some(Size { cols: self.payload.try_get_u16().ok()?, rows: self.payload.try_get_u16().ok()? })
    }

    /// Consumes the byte at the start of `payload` that says whether a snapshot includes all history.
    pub fn take_history_flag(&mut self) -> Option<bool> {
        Some(self.payload.try_get_u8().ok()? == 1)
    }
}

fn encode_frame(kind: FrameKind, channel: Channel, fields: &[u8], bytes: &[u8]) -> Vec<u8> {
    [&[kind as u8][..], &channel.to_be_bytes(), fields, bytes].concat()
}

fn encode_size(size: Size) -> Vec<u8> {
    [size.cols.to_be_bytes(), size.rows.to_be_bytes()].concat()
}
