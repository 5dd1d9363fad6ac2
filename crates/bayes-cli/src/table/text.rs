//! Turns a stream of bytes into blocks of text that end where a record ends.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Decoder;

use super::records::whole_records;

/// The longest line, in bytes.
pub const MAX_LINE: usize = 16 << 20;

/// How many bytes are read at a time: a block and its parsed rows fit in a core's cache.
const BLOCK: usize = 256 << 10;

pub struct Text {
    source: Box<dyn Read>,
    /// Chosen at the first block that is not ASCII, which is the first to hold any evidence.
    decoder: Option<Decoder>,
    bytes: Vec<u8>,
    pending: String,
    ended: bool,
}

impl Text {
    pub fn new(source: Box<dyn Read>) -> Self {
        Self { source, decoder: None, bytes: Vec::new(), pending: String::new(), ended: false }
    }

    /// Tells whether every block has been handed out.
    pub fn is_spent(&self) -> bool {
        self.ended && self.pending.is_empty()
    }

    /// Puts text back, to start the next block.
    pub fn unread(&mut self, text: &str) {
        self.pending.insert_str(0, text);
    }

    /// Returns the next block, or `None` at the end.
    pub fn block(&mut self) -> io::Result<Option<String>> {
        while !self.ended {
            self.decode_more()?;
            let cut = if self.ended { 0 } else { whole_records(&self.pending) };
            if cut > 0 {
                let rest = self.pending.split_off(cut);
                return Ok(Some(std::mem::replace(&mut self.pending, rest)));
            }
            if self.pending.len() > MAX_LINE {
                return Err(io::Error::other(format!(
                    "a line is longer than the limit of {} MiB, or a quote is never closed",
                    MAX_LINE >> 20
                )));
            }
        }
        Ok(Some(std::mem::take(&mut self.pending)).filter(|block| !block.is_empty()))
    }

    fn decode_more(&mut self) -> io::Result<()> {
        self.bytes.clear();
        self.ended = self.source.by_ref().take(BLOCK as u64).read_to_end(&mut self.bytes)? < BLOCK;
        if self.decoder.is_none() && !self.bytes.is_ascii() {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&self.bytes, self.ended);
            self.decoder = Some(detector.guess(None, Utf8Detection::Allow).new_decoder());
        }
        let mut ascii = encoding_rs::UTF_8.new_decoder();
        let decoder = self.decoder.as_mut().unwrap_or(&mut ascii);
        let room = decoder.max_utf8_buffer_length(self.bytes.len()).unwrap_or(0);
        self.pending.reserve(room);
        // With that much room all the bytes are taken, and malformed ones become U+FFFD.
        let _ = decoder.decode_to_string(&self.bytes, &mut self.pending, self.ended);
        Ok(())
    }
}

/// Returns all the text of `source`, which must be no longer than a line may be.
pub fn read_to_string(source: Box<dyn Read>) -> io::Result<String> {
    let mut text = Text::new(source);
    while !text.ended {
        text.decode_more()?;
        if text.pending.len() > MAX_LINE {
            return Err(io::Error::other(format!(
                "it is over the limit of {} MiB",
                MAX_LINE >> 20
            )));
        }
    }
    Ok(text.pending)
}
