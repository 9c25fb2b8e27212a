//! The global definitions of an archive. Each sort is numbered from 0 without gaps and is defined
//! before its first use, as readers expect.

use std::io;

use super::chunks::{ChunkedFile, Fields};
use crate::Category;
use crate::write::FileSet;
use crate::write::interner::Interner;

pub(super) const CHUNK_BYTES: usize = 4 << 20;
/// The one attribute, `category`, and its type.
pub(super) const CATEGORY_ATTRIBUTE: u64 = 0;
pub(super) const STRING_TYPE: u8 = 11;

const CLOCK_PROPERTIES: u8 = 0x05;
const STRING: u8 = 0x0a;
const ATTRIBUTE: u8 = 0x0b;
const SYSTEM_TREE_NODE: u8 = 0x0c;
const LOCATION_GROUP: u8 = 0x0d;
const LOCATION: u8 = 0x0e;
const REGION: u8 = 0x0f;
const SYSTEM_TREE_NODE_DOMAIN: u8 = 0x1b;

/// The host, or an accelerator below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Host,
    Accelerator,
}

impl Place {
    /// The code of the type of its groups and locations: process and thread, or accelerator and
    /// stream.
    fn code(self) -> u8 {
        match self {
            Self::Host => 1,
            Self::Accelerator => 2,
        }
    }
}

pub(super) struct Definitions {
    file: ChunkedFile,
    strings: Interner,
    regions: Interner,
    groups: u64,
    pub(super) locations: u64,
    count: u64,
}

impl Definitions {
    /// Starts the definitions of events that lie between these two times.
    pub(super) fn create(files: &FileSet, (first, last): (u64, u64)) -> io::Result<Self> {
        let mut definitions = Self {
            file: ChunkedFile::create(&files.path("results.def"), CHUNK_BYTES)?,
            strings: files.interner(),
            regions: files.interner(),
            groups: 0,
            locations: 0,
            count: 0,
        };
        let clock = Fields::default().number(1_000_000_000).number(first).number(last - first);
        definitions.define(CLOCK_PROPERTIES, clock.reference(None))?;
        let (empty, name) = (definitions.string(b"")?, definitions.string(b"category")?);
        let attribute = Fields::default().number(CATEGORY_ATTRIBUTE).number(name);
        definitions.define(ATTRIBUTE, attribute.byte(STRING_TYPE).number(empty))?;
        Ok(definitions)
    }

    fn define(&mut self, kind: u8, fields: Fields) -> io::Result<()> {
        self.count += 1;
        self.file.push(&fields.record(kind))
    }

    pub(super) fn string(&mut self, text: &[u8]) -> io::Result<u64> {
        let (id, is_new) = self.strings.intern(text);
        if is_new {
            let mut fields = Fields::default().number(id);
            fields.0.extend_from_slice(text);
            self.define(STRING, fields.byte(0))?;
        }
        Ok(id)
    }

    pub(super) fn region(&mut self, category: &Category, name: &[u8]) -> io::Result<u64> {
        const USER: u8 = 1;
        const HIP: u8 = 23;
        let (role, paradigm) = match category {
            Category::MarkerApi => (1, USER),
            Category::MemoryCopy => (30, HIP),
            Category::MemoryAllocation => (35, HIP),
            _ => (1, HIP),
        };
        let name = self.string(name)?;
        let key = [name, role.into(), paradigm.into()].map(u64::to_ne_bytes);
        let (id, is_new) = self.regions.intern(key.as_flattened());
        if is_new {
            // Description, type of OTF2 1.0, file, first and last line, and canonical name.
            let named = Fields::default().number(id).number(name).number(0).byte(0);
            let placed = named.number(0).number(0).number(0).number(name);
            self.define(REGION, placed.byte(role).byte(paradigm).number(0))?;
        }
        Ok(id)
    }

    /// Defines a node of the system tree and a location group on it, which share the returned id.
    /// The host comes first.
    pub(super) fn group(&mut self, place: Place, node: &str, group: &str) -> io::Result<u64> {
        let (class, domain, host) = match place {
            Place::Host => ("node", 1, None),
            Place::Accelerator => ("accelerator", 7, Some(0)),
        };
        let id = self.groups;
        self.groups += 1;
        let (node, class) = (self.string(node.as_bytes())?, self.string(class.as_bytes())?);
        let fields = Fields::default().number(id).number(node).number(class).reference(host);
        self.define(SYSTEM_TREE_NODE, fields)?;
        self.define(SYSTEM_TREE_NODE_DOMAIN, Fields::default().number(id).byte(domain))?;
        let fields = Fields::default().number(id).number(self.string(group.as_bytes())?);
        self.define(LOCATION_GROUP, fields.byte(place.code()).number(id).reference(host))?;
        Ok(id)
    }

    /// Defines the location whose id is [`locations`](Self::locations).
    pub(super) fn location(&mut self, name: &str, group: u64, events: u64) -> io::Result<()> {
        let place = if group == 0 { Place::Host } else { Place::Accelerator };
        let fields = Fields::default().number(self.locations).number(self.string(name.as_bytes())?);
        self.locations += 1;
        self.define(LOCATION, fields.byte(place.code()).number(events).number(group))
    }

    /// Ends the file, and returns the number of definitions.
    pub(super) fn finish(self) -> io::Result<u64> {
        self.file.finish()?;
        Ok(self.count)
    }
}
