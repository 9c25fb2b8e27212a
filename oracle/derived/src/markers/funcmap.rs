//! The `.sqtt_funcmap` section, which says what each marker id of a code object means.

use rocprof_oracle_findings::Examples;
use rustc_hash::FxHashMap;

use super::block::Kind;

/// What the markers of one code object mean.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Funcmap {
    pub(super) markers: FxHashMap<u32, Meaning>,
    pub(super) sources: FxHashMap<u32, String>,
    /// Raw words that follow a marker.
    pub(super) payloads: FxHashMap<u32, usize>,
    pub(super) kernels: Vec<String>,
    /// 32 or 64.
    pub(super) lanes: Option<usize>,
    /// How many top bits of a marker word hold shader clock bits.
    clock_bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Meaning {
    pub(super) name: String,
    /// Set for the header of an address block.
    pub(super) kind: Option<Kind>,
}

/// A decoded marker word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marker<'a> {
    pub(super) id: u32,
    pub(super) exits: bool,
    pub(super) enters: bool,
    pub(super) meaning: Option<&'a Meaning>,
}

impl Marker<'_> {
    /// Whether the funcmap has the marker's id. A plain exit has no id.
    pub(super) fn is_known(&self) -> bool {
        self.meaning.is_some() || self.id == 0 && self.exits && !self.enters
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        self.meaning?.kind
    }
}

impl Funcmap {
    /// Reads the rows of a section. Those of an unknown type are passed over, and the unusable
    /// ones go to `faults`.
    pub(super) fn parse(text: &str, faults: &mut Examples) -> Self {
        let mut map = Self::default();
        for (index, row) in text.split(['\n', '\0']).map(str::trim).enumerate() {
            if let Some((tag, rest)) = row.split_once(':')
                && map.add_row(tag.trim(), rest.trim()).is_none()
            {
                faults.add(|| format!("row {} is malformed: {row:.80}", index + 1));
            }
        }
        let mut declared: Vec<_> = map.payloads.iter().collect();
        declared.sort();
        for (id, &declared) in declared {
            let kind = map.markers.get(id).and_then(|meaning| meaning.kind);
            if let Some(needed) = kind.zip(map.lanes).map(|(kind, lanes)| kind.payload(lanes))
                && needed != declared
            {
                faults.add(|| format!("marker {id} declares {declared} words and has {needed}"));
            }
        }
        map
    }

    fn add_row(&mut self, tag: &str, rest: &str) -> Option<()> {
        let id_and_rest = || {
            let (id, rest) = rest.split_once(':')?;
            Some((id.trim().parse::<u32>().ok()?, rest))
        };
        match tag {
            "F" | "U" | "P" => id_and_rest().map(|(id, rest)| self.add_marker(id, rest))?,
            "K" => self.kernels.push(name_and_source(rest).0.to_owned()),
            "W" => self.lanes = Some(rest.parse().ok().filter(|lanes| [32, 64].contains(lanes))?),
            "R" => {
                let (id, attributes) = id_and_rest()?;
                if let Some(count) = attribute(attributes, "extra_payload_count") {
                    self.payloads.insert(id, count.parse::<u32>().ok()? as usize);
                }
            }
            "M" if rest.contains("shader_clock") => self.clock_bits = clock_bits(rest)?,
            _ => {}
        }
        Some(())
    }

    fn add_marker(&mut self, id: u32, rest: &str) {
        let (name, source) = name_and_source(rest);
        let kind = name.strip_prefix("addr_trace_").and_then(Kind::named);
        self.markers.insert(id, Meaning { name: name.to_owned(), kind });
        if !source.is_empty() {
            self.sources.insert(id, source.to_owned());
        }
    }

    /// Adds the rows of `later`, which replace those with the same id.
    pub(super) fn merge(&mut self, later: &Self) {
        self.markers.extend(later.markers.clone());
        self.sources.extend(later.sources.clone());
        self.payloads.extend(&later.payloads);
        self.lanes = later.lanes.or(self.lanes);
        if later.clock_bits != 0 {
            self.clock_bits = later.clock_bits;
        }
    }

    pub(super) fn decode(&self, word: u32) -> Marker<'_> {
        let with_id = |id| Marker {
            id,
            exits: word & 1 != 0,
            enters: word & 2 != 0,
            meaning: self.markers.get(&id),
        };
        // Markers that the program numbers itself carry no clock bits, and are not in the map.
        let packed = with_id(word << self.clock_bits >> self.clock_bits >> 2);
        if self.clock_bits == 0 || packed.is_known() { packed } else { with_id(word >> 2) }
    }

    /// How many raw words follow `marker`.
    pub(super) fn payload(&self, marker: &Marker<'_>) -> usize {
        match marker.kind() {
            Some(kind) => self.lanes.map_or(0, |lanes| kind.payload(lanes)),
            None => self.payloads.get(&marker.id).copied().unwrap_or(0),
        }
    }
}

fn name_and_source(text: &str) -> (&str, &str) {
    text.split_once('@').unwrap_or((text, ""))
}

fn attribute<'a>(attributes: &'a str, wanted: &str) -> Option<&'a str> {
    let mut pairs = attributes.rsplit(';').filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| key.trim() == wanted).map(|(_, value)| value.trim())
}

fn clock_bits(attributes: &str) -> Option<u32> {
    let number = |key| attribute(attributes, key)?.parse::<u32>().ok();
    let bits = number("shader_clock_bits")?;
    (bits == 0 || bits <= 29 && number("shader_clock_shift")? <= 32 - bits).then_some(bits)
}
