//! The text of `rocprofv3 --list-metrics`, `--list-avail` and `rocprofv3-avail`.
//!
//! Every release prints `key: value` lines under headings that name an agent. They differ in
//! letter case, padding and a few keys, so one reader takes them all.

use std::collections::HashMap;

use super::number;
use crate::Catalog;
use crate::model::{Agent, Counter, Dimension, Sampling, range_end};

const SAMPLING_HEADING: &str = "List available PC Sample Configurations for node_id";
const NO_SAMPLING_HEADING: &str = "PC Sampling not supported on node_id";

/// A line's key, in lower case, and its value.
fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim();
    let is_word =
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    is_word.then(|| (key.to_ascii_lowercase(), value.trim()))
}

/// Other tools print `GPU: 0` too, and a binary file can quote a listing.
pub(super) fn recognises(text: &str) -> bool {
    let text = text.split('\0').next().unwrap_or_default();
    let fields: Vec<_> = text.lines().filter_map(field).collect();
    let has_gpu_heading = fields.windows(2).any(|pair| match [&*pair[0].0, &*pair[1].0] {
        ["gpu", "name"] => pair[1].1.starts_with("gfx"),
        ["gpu", "cpu_cores_count"] | ["name", "counter_name"] => true,
        _ => false,
    });
    let has_node_heading = fields.iter().any(|(key, _)| key.starts_with("gpu-agent"))
        || text.lines().any(|line| line.starts_with(SAMPLING_HEADING));
    has_gpu_heading || has_node_heading
}

pub(super) fn read(text: &str, catalog: &mut Catalog) -> Result<(), String> {
    let mut reader = Reader {
        catalog,
        agent: None,
        counter: 0,
        state: State::Idle,
        only_agents: false,
        section: 0,
        seen: HashMap::new(),
    };
    let mut line_number = 0;
    let outcome = text.lines().try_for_each(|line| {
        line_number += 1;
        reader.line(line)
    });
    outcome.and_then(|()| reader.end(text)).map_err(|cause| format!("line {line_number}: {cause}"))
}

/// What the lines so far have opened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    /// `GPU:n`, with nothing under it yet but a name.
    Heading,
    /// `gpu-agent:n`, which comes before each counter.
    NodeHeading,
    Properties,
    Names,
    /// A counter, and whether the last line was part of its description.
    Counter {
        describing: bool,
    },
    /// Configurations, with the kind of the open one and how many of its lines remain.
    Sampling {
        spm: bool,
        lines_left: u8,
    },
}

struct Reader<'a> {
    catalog: &'a mut Catalog,
    agent: Option<usize>,
    counter: usize,
    state: State,
    /// Under "Agents supporting ...", a heading with nothing below it is not an empty catalog.
    only_agents: bool,
    /// How many `GPU:n` headings there have been.
    section: usize,
    /// For each agent and counter name, its last section and its place in the agent.
    seen: HashMap<(Option<usize>, String), (usize, usize)>,
}

impl Reader<'_> {
    fn line(&mut self, raw: &str) -> Result<(), String> {
        let line = raw.trim();
        if line.contains('\0') {
            return Err("a zero byte: the file is damaged".to_owned());
        }
        let node = line.strip_prefix(SAMPLING_HEADING).or(line.strip_prefix(NO_SAMPLING_HEADING));
        if let Some(node) = node {
            self.open(Agent::with_node_id(number("node id", node.trim())?), State::Idle)?;
            self.agent()?.counters.get_or_insert_default();
            self.state = State::Sampling { spm: false, lines_left: 0 };
            return Ok(());
        }
        if line.starts_with("Agents supporting") {
            self.close()?;
            self.only_agents = true;
            return Ok(());
        }
        match field(line) {
            Some((key, value)) if self.keyed(&key, value, line)? => Ok(()),
            _ => self.unkeyed(line),
        }
    }

    /// Takes a `key: value` line, unless it only looks like one.
    fn keyed(&mut self, key: &str, value: &str, line: &str) -> Result<bool, String> {
        match (key, self.state) {
            ("gpu", _) if value.parse::<u64>().is_ok() => {
                let agent = Agent { gpu_index: value.parse().ok(), ..Agent::default() };
                self.open(agent, State::Heading)?;
                self.section += 1;
            }
            ("gpu-agent", _) => {
                self.open(Agent::with_node_id(number("node id", value)?), State::NodeHeading)?;
            }
            _ if key.starts_with("gpu-agent") => {
                let node = number("node id", &key["gpu-agent".len()..])?;
                self.open(Agent::with_node_id(node), State::NodeHeading)?;
                self.open_counter(value)?;
            }
            ("counter_name", _) | ("name", State::NodeHeading) => self.open_counter(value)?,
            (_, State::Counter { .. }) => return self.counter_field(key, value, line),
            ("description" | "block" | "expression" | "dimensions", _) => {
                return Err(format!("a {key} that belongs to no counter"));
            }
            (_, State::Sampling { spm, lines_left }) => {
                self.sampling_field(key, value, spm, lines_left)?
            }
            (_, State::Heading | State::Properties) => self.agent_field(key, value)?,
            _ => self.state = State::Idle,
        }
        Ok(true)
    }

    /// Takes a blank line, names in columns, the rest of a description, or another program's log.
    fn unkeyed(&mut self, line: &str) -> Result<(), String> {
        let is_name = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match self.state {
            State::Counter { .. } if line.is_empty() => {
                self.state = State::Counter { describing: false };
            }
            State::Counter { describing: true } => {
                self.counter()?.description.get_or_insert_default().extend(["\n", line]);
            }
            State::Heading | State::Properties if line.ends_with("counters supported") => {
                if line.eq_ignore_ascii_case("No PMC counters supported") {
                    self.agent()?.counters.get_or_insert_default();
                }
                self.state = State::Idle;
            }
            State::Names if line.split_whitespace().all(is_name) => {
                line.split_whitespace().try_for_each(|name| self.place_counter(name))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn agent_field(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "name" => self.agent()?.name = Some(value.to_owned()),
            "configs" => self.state = State::Sampling { spm: false, lines_left: 0 },
            "pmc" => {
                self.agent()?.counters.get_or_insert_default();
                self.state = State::Names;
            }
            "node_id" => self.agent()?.node_id = Some(number("node id", value)?),
            _ => self.state = State::Properties,
        }
        Ok(())
    }

    fn counter_field(&mut self, key: &str, value: &str, line: &str) -> Result<bool, String> {
        let counter = self.counter()?;
        let text = value.to_owned();
        let (spelled, after_colon) = line.split_once(':').unwrap_or_default();
        let repeated = match key {
            "description" => counter.description.replace(text).is_some(),
            "block" => counter.block.replace(text).is_some(),
            "expression" => counter.expression.replace(text).is_some(),
            "dimensions" => counter.dimensions.replace(Dimension::parse_all(value)?).is_some(),
            "dimension_name" => {
                counter.dimensions.get_or_insert_default().push(Dimension { name: text, size: 0 });
                false
            }
            // Unlike every other layout, this one ends its range with the size.
            "dimension_instances" => {
                let dimension = counter.dimensions.iter_mut().flatten().next_back();
                dimension.ok_or("instances of no dimension")?.size =
                    range_end(value).ok_or_else(|| format!("`{value}` is not [0:SIZE]"))?;
                false
            }
            // Prose has colons too, but not padded ones.
            _ if spelled.ends_with("  ") || after_colon.starts_with('\t') => {
                counter.other.insert(spelled.trim().to_owned(), text).is_some()
            }
            _ => return Ok(false),
        };
        if repeated {
            return Err(format!("{} has its {key} twice: a counter's name is lost", counter.name));
        }
        self.state = State::Counter { describing: key == "description" };
        Ok(true)
    }

    fn sampling_field(
        &mut self,
        key: &str,
        value: &str,
        spm: bool,
        lines_left: u8,
    ) -> Result<(), String> {
        let opens = key == "method" || key == "type";
        let (spm, mut lines_left) = if opens {
            self.close()?;
            if key == "type" { (true, 2) } else { (false, 3) }
        } else {
            (spm, lines_left)
        };
        let agent = self.agent()?;
        let configs = if spm { &mut agent.spm_sampling } else { &mut agent.pc_sampling };
        if opens {
            configs.push(Sampling { method: value.to_owned(), ..Sampling::default() });
        }
        let bound = key.ends_with("_interval");
        if bound || key == "unit" {
            lines_left = lines_left
                .checked_sub(1)
                .ok_or_else(|| format!("a {key} that belongs to no method"))?;
        }
        match configs.last_mut() {
            Some(config) if key == "unit" => config.unit = value.to_owned(),
            Some(config) if key == "flags" => config.flags = Some(value.to_owned()),
            Some(config) if bound && key.starts_with("min") => {
                config.min_interval = number("interval", value)?;
            }
            Some(config) if bound => config.max_interval = number("interval", value)?,
            _ => {}
        }
        self.state = State::Sampling { spm, lines_left };
        Ok(())
    }

    fn open(&mut self, agent: Agent, state: State) -> Result<(), String> {
        self.close()?;
        self.agent = Some(self.catalog.place(agent)?);
        self.state = state;
        Ok(())
    }

    fn open_counter(&mut self, name: &str) -> Result<(), String> {
        if name.is_empty() {
            return Err("a counter without a name".to_owned());
        }
        self.place_counter(name)?;
        *self.counter()? = Counter::named(name);
        self.state = State::Counter { describing: false };
        Ok(())
    }

    /// A file may hold the output of several commands, so only a name that comes twice under one
    /// heading is a second counter.
    fn place_counter(&mut self, name: &str) -> Result<(), String> {
        let key = (self.agent, name.to_owned());
        self.counter = match self.seen.get(&key) {
            Some(&(section, place)) if section != self.section => place,
            _ => {
                let counters = self.agent()?.counters.get_or_insert_default();
                counters.push(Counter::named(name));
                counters.len() - 1
            }
        };
        self.seen.insert(key, (self.section, self.counter));
        Ok(())
    }

    fn close(&mut self) -> Result<(), String> {
        match std::mem::replace(&mut self.state, State::Idle) {
            State::Heading if !self.only_agents => {
                self.agent()?.counters.get_or_insert_default();
            }
            State::NodeHeading => return Err("a counter without a name".to_owned()),
            State::Sampling { lines_left: 1.., .. } => {
                return Err("a sampling configuration lacks its unit or an interval".to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    /// Refuses a listing that stops in the middle of a counter.
    fn end(&mut self, text: &str) -> Result<(), String> {
        if matches!(self.state, State::Counter { .. })
            && !text.ends_with("\n\n")
            && self.agent()?.counters().iter().any(|counter| counter.dimensions.is_some())
            && let last = self.counter()?
            && last.dimensions.is_none()
            && !last.description.as_ref().is_some_and(|text| text.starts_with("Constant value"))
        {
            return Err(format!("the listing is cut off inside {}", last.name));
        }
        self.close()
    }

    fn agent(&mut self) -> Result<&mut Agent, String> {
        let position = self.agent.ok_or("a counter before any GPU's heading")?;
        Ok(&mut self.catalog.agents[position])
    }

    fn counter(&mut self) -> Result<&mut Counter, String> {
        let place = self.counter;
        let counter = self.agent()?.counters.as_mut().and_then(|all| all.get_mut(place));
        counter.ok_or_else(|| "a field that belongs to no counter".to_owned())
    }
}
