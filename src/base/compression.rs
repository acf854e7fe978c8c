//! Decompression, chosen by the first bytes and never by the file's name.

use std::io::{self, BufReader, Chain, Cursor, Read};

use super::limits;

pub(crate) type Stream = Box<dyn Read + Send>;

/// Reads up to `count` bytes without losing them, which also works on a pipe.
pub(crate) fn peek<R: Read>(mut reader: R, count: usize) -> io::Result<Chain<Cursor<Vec<u8>>, R>> {
    let mut head = Vec::new();
    reader.by_ref().take(count as u64).read_to_end(&mut head)?;
    Ok(Cursor::new(head).chain(reader))
}

pub(crate) fn decompress(raw: impl Read + Send + 'static) -> io::Result<Stream> {
    let raw = peek(raw, 6)?;
    let magic = raw.get_ref().0.get_ref().clone();
    let buffered = |raw| BufReader::with_capacity(1 << 17, raw);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(raw))),
        // The second pattern is a skippable frame, with which pzstd starts its files.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(buffered(raw))?;
            decoder.window_log_max(limits::DECOMPRESSION_WINDOW_BYTES.ilog2())?;
            Box::new(decoder)
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            let memory = limits::DECOMPRESSION_WINDOW_BYTES as u64;
            let stream = liblzma::stream::Stream::new_stream_decoder(memory, liblzma::stream::CONCATENATED)?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(buffered(raw), stream))
        }
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
            return Err(io::Error::other(
                "bzip2 is not supported; pipe it in with `bzcat FILE | tagcast … -`",
            ));
        }
        _ => Box::new(raw),
    })
}
