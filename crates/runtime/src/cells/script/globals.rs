//! The functions that a script can call. Names and error texts follow Codex's code mode.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::function::Opt;
use rquickjs::object::{Accessor, Property};
use rquickjs::{Array, Coerced, Ctx, Error, Function, IntoJs, Object, Promise, Result, Value};
use sessim_world::Rng;

use super::Values;
use super::date::DATE_ON_CLOCK;
use super::exchange::{Effect, Event, Tool};
use super::slices::Slices;
use crate::cells::wire;

const STORED_BYTES_MAX: usize = 64 << 20;
const TIMERS_MAX: usize = 10_000;
const TIMER_DELAY_MS_MAX: u64 = i32::MAX as u64;

pub(super) struct Globals<'js>(Rc<State<'js>>);

struct State<'js> {
    slices: Rc<Slices>,
    /// The session's values as of the start, with this script's writes over them.
    values: RefCell<Values>,
    writes: RefCell<Values>,
    random: RefCell<Rng>,
    last_timer: Cell<u32>,
    last_call: Cell<u32>,
    timers: RefCell<BTreeMap<u32, Function<'js>>>,
    /// The `resolve` and `reject` of each open tool call.
    calls: RefCell<BTreeMap<u32, (Function<'js>, Function<'js>)>>,
    native_date: RefCell<Option<Value<'js>>>,
}

impl Drop for Globals<'_> {
    /// The collector cannot see values that Rust holds, so they go before the engine does.
    fn drop(&mut self) {
        self.0.timers.take();
        self.0.calls.take();
        self.0.native_date.take();
    }
}

impl<'js> Globals<'js> {
    pub fn new(slices: Rc<Slices>, values: Values, seed: u64) -> Self {
        Self(Rc::new(State {
            slices,
            values: RefCell::new(values),
            writes: RefCell::default(),
            random: RefCell::new(Rng::new(seed, "Math.random")),
            last_timer: Cell::new(0),
            last_call: Cell::new(0),
            timers: RefCell::default(),
            calls: RefCell::default(),
            native_date: RefCell::default(),
        }))
    }

    pub fn writes(&self) -> Values {
        self.0.writes.take()
    }

    pub fn install(&self, ctx: &Ctx<'js>, tools: &[Tool]) -> Result<()> {
        let global = ctx.globals();
        global.set("text", self.function(ctx, State::text)?)?;
        global.set("notify", self.function(ctx, State::notify)?)?;
        global.set("store", self.function(ctx, State::store)?)?;
        global.set("load", self.function(ctx, State::load)?)?;
        global.set("setTimeout", self.function(ctx, State::set_timeout)?)?;
        global.set("clearTimeout", self.function(ctx, State::clear_timeout)?)?;
        global.set("yield_control", self.function(ctx, State::yield_control)?)?;
        global.set("exit", self.function(ctx, State::exit)?)?;
        global.get::<_, Object>("Math")?.set("random", self.function(ctx, State::random)?)?;

        // Compiling the wrapper would cost every script what few of them use.
        self.0.native_date.replace(Some(global.get("Date")?));
        let state = self.0.clone();
        global.prop("Date", Accessor::new_get(move |ctx| state.date(ctx)).configurable())?;

        let (functions, listing) = (Object::new(ctx.clone())?, Array::new(ctx.clone())?);
        for (index, tool) in tools.iter().enumerate() {
            let name = identifier(&tool.name);
            let call = move |state: &State<'js>, ctx, input, _| state.call(ctx, index, input);
            functions.set(&name, self.function(ctx, call)?)?;
            let entry = Object::new(ctx.clone())?;
            entry.set("name", name)?;
            entry.set("description", &tool.description)?;
            listing.set(index, entry)?;
        }
        global.set("tools", functions)?;
        global.set("ALL_TOOLS", listing)
    }

    /// Runs the script's side of `event`.
    pub fn deliver(&self, ctx: &Ctx<'js>, event: Event) -> Result<()> {
        match event {
            Event::Timer { id } => {
                let callback = self.0.timers.borrow_mut().remove(&id);
                callback.map_or(Ok(()), |callback| callback.call(()))
            }
            Event::Answer { id, result } => {
                let call = self.0.calls.borrow_mut().remove(&id);
                match (call, result) {
                    (Some((resolve, _)), Ok(value)) => resolve.call((ctx.json_parse(value.to_string())?,)),
                    (Some((_, reject)), Err(message)) => reject.call((message,)),
                    (None, _) => Ok(()),
                }
            }
        }
    }

    /// A function of up to two arguments; those left out are `undefined`.
    fn function<R: IntoJs<'js> + 'js>(
        &self,
        ctx: &Ctx<'js>,
        body: impl Fn(&State<'js>, Ctx<'js>, Value<'js>, Value<'js>) -> Result<R> + 'js,
    ) -> Result<Function<'js>> {
        let state = self.0.clone();
        Function::new(ctx.clone(), move |ctx: Ctx<'js>, a: Opt<Value<'js>>, b: Opt<Value<'js>>| {
            if state.slices.stopped() {
                return Err(throw(&ctx, "the script has ended"));
            }
            let [a, b] = [a.0, b.0].map(|arg| arg.unwrap_or_else(|| Value::new_undefined(ctx.clone())));
            body(&state, ctx, a, b)
        })
    }
}

impl<'js> State<'js> {
    fn text(&self, ctx: Ctx<'js>, value: Value<'js>, _: Value<'js>) -> Result<()> {
        let text = display(&ctx, value)?;
        let size = text.len();
        self.slices.record(Effect::Text(text), size);
        Ok(())
    }

    fn notify(&self, ctx: Ctx<'js>, value: Value<'js>, _: Value<'js>) -> Result<()> {
        let text = display(&ctx, value)?;
        if text.trim().is_empty() {
            return Err(throw(&ctx, "notify expects non-empty text"));
        }
        let size = text.len();
        self.slices.record(Effect::Notify(text), size);
        Ok(())
    }

    fn store(&self, ctx: Ctx<'js>, key: Value<'js>, value: Value<'js>) -> Result<()> {
        let key = coerce(&key)?;
        let Some(json) = stringify(&ctx, value)? else {
            let why = format!("Unable to store {key:?}. Only plain serializable objects can be stored.");
            return Err(throw(&ctx, &why));
        };
        if self.values.borrow().size_with(&key, &json) > STORED_BYTES_MAX {
            let why = format!("Unable to store {key:?}. A session holds at most {STORED_BYTES_MAX} bytes.");
            return Err(throw(&ctx, &why));
        }
        let (key, json) = (Rc::<str>::from(key), Rc::<str>::from(json));
        self.values.borrow_mut().insert(key.clone(), json.clone());
        self.writes.borrow_mut().insert(key, json);
        Ok(())
    }

    fn load(&self, ctx: Ctx<'js>, key: Value<'js>, _: Value<'js>) -> Result<Option<Value<'js>>> {
        let key = coerce(&key)?;
        let json = self.values.borrow().get(&key);
        json.map(|json| ctx.json_parse(&*json)).transpose()
    }

    fn set_timeout(&self, ctx: Ctx<'js>, callback: Value<'js>, delay: Value<'js>) -> Result<u32> {
        let Some(callback) = callback.into_function() else {
            return Err(throw(&ctx, "setTimeout expects a function callback"));
        };
        // As in Node, the least delay is 1 ms: a chain of timers always lets time pass.
        let delay_ms = delay.get::<Coerced<f64>>()?.0 as u64;
        let delay = Duration::from_millis(delay_ms.clamp(1, TIMER_DELAY_MS_MAX));
        if self.timers.borrow().len() >= TIMERS_MAX {
            return Err(throw(&ctx, &format!("a script can have at most {TIMERS_MAX} timers")));
        }
        let id = next(&self.last_timer);
        self.timers.borrow_mut().insert(id, callback);
        self.slices.record(Effect::SetTimer { id, delay }, 0);
        Ok(id)
    }

    fn clear_timeout(&self, _: Ctx<'js>, id: Value<'js>, _: Value<'js>) -> Result<()> {
        let id = id.get::<Coerced<f64>>()?.0 as u32;
        let cleared = self.timers.borrow_mut().remove(&id);
        if cleared.is_some() {
            self.slices.record(Effect::ClearTimer { id }, 0);
        }
        Ok(())
    }

    fn yield_control(&self, _: Ctx<'js>, _: Value<'js>, _: Value<'js>) -> Result<()> {
        self.slices.record(Effect::Yield, 0);
        Ok(())
    }

    fn exit(&self, ctx: Ctx<'js>, _: Value<'js>, _: Value<'js>) -> Result<()> {
        self.slices.stop();
        Err(throw(&ctx, "the script has ended"))
    }

    fn random(&self, _: Ctx<'js>, _: Value<'js>, _: Value<'js>) -> Result<f64> {
        Ok((self.random.borrow_mut().next_u64() >> 11) as f64 / (1u64 << 53) as f64)
    }

    fn call(&self, ctx: Ctx<'js>, tool: usize, input: Value<'js>) -> Result<Promise<'js>> {
        let json = stringify(&ctx, input)?;
        let size = json.as_ref().map_or(0, String::len);
        let input = json
            .map(|json| {
                let value = crate::json::parse_json(json.as_bytes()).map_err(|error| error.to_string())?;
                wire::check_depth(&value).map(|()| value)
            })
            .transpose()
            .map_err(|why| throw(&ctx, &format!("the tool's input cannot be sent: {why}")))?;
        let (promise, resolve, reject) = ctx.promise()?;
        let id = next(&self.last_call);
        self.calls.borrow_mut().insert(id, (resolve, reject));
        self.slices.record(Effect::Call { id, tool, input }, size);
        Ok(promise)
    }

    /// Makes `Date` on its first use.
    fn date(&self, ctx: Ctx<'js>) -> Result<Value<'js>> {
        let native = self.native_date.borrow().clone();
        let slices = self.slices.clone();
        let now = Function::new(ctx.clone(), move || slices.unix_ms() as f64)?;
        let date: Value = ctx.eval::<Function, _>(DATE_ON_CLOCK)?.call((native, now))?;
        ctx.globals().prop("Date", Property::from(date.clone()).writable().configurable())?;
        Ok(date)
    }
}

fn next(last: &Cell<u32>) -> u32 {
    last.set(last.get().wrapping_add(1));
    last.get()
}

/// Codex throws plain strings.
fn throw(ctx: &Ctx<'_>, message: &str) -> Error {
    message.into_js(ctx).map_or_else(|error| error, |message| ctx.throw(message))
}

/// As `String(value)`, with U+FFFD for each lone surrogate.
pub(super) fn coerce(value: &Value<'_>) -> Result<String> {
    const SURROGATE_LEAD: u8 = 0xed;
    let encoded = value.get::<Coerced<rquickjs::String>>()?.0.to_cstring()?;
    let mut text = String::with_capacity(encoded.len());
    for chunk in encoded.as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        if chunk.invalid().first() == Some(&SURROGATE_LEAD) {
            text.push(char::REPLACEMENT_CHARACTER);
        }
    }
    Ok(text)
}

fn stringify<'js>(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Option<String>> {
    ctx.json_stringify(value)?.map(|json| json.to_string_lossy()).transpose()
}

/// Objects as JSON, and the rest as `String` would show it.
fn display<'js>(ctx: &Ctx<'js>, value: Value<'js>) -> Result<String> {
    if value.is_object() {
        Ok(stringify(ctx, value)?.unwrap_or_else(|| "undefined".into()))
    } else {
        coerce(&value)
    }
}

/// A tool's name as a property that needs no quotes.
fn identifier(name: &str) -> String {
    let allowed = |index, c: char| c.is_ascii_alphabetic() || c == '$' || (index > 0 && c.is_ascii_digit());
    name.char_indices().map(|(index, c)| if allowed(index, c) { c } else { '_' }).collect()
}
