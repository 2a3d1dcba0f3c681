//! A script's `Date`: on the world's clock, and in UTC.
//!
//! The engine's own asks the C library for the time and the time zone, behind the world's back. So
//! each of its parts that would is replaced by one that is built on the UTC methods.

/// A function from the built-in `Date` and a clock to the `Date` that scripts see.
pub(super) const DATE_ON_CLOCK: &str = r#"(Native, now) => {
  const { prototype, parse, UTC } = Native;
  const { getTime, getUTCFullYear, setUTCFullYear, toUTCString, getUTCMonth } = prototype;
  for (const part of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    prototype["get" + part] = prototype["getUTC" + part];
    prototype["set" + part] = prototype["setUTC" + part];
  }
  const two = (number) => String(number).padStart(2, "0");
  const shown = (format) => function () {
    if (Number.isNaN(getTime.call(this))) return "Invalid Date";
    const [weekday, day, month, year, time] = toUTCString.call(this).replace(",", "").split(" ");
    const hour = Number(time.slice(0, 2));
    return format({
      date: `${weekday} ${month} ${day} ${year}`,
      time: `${time} GMT+0000`,
      localeDate: `${two(getUTCMonth.call(this) + 1)}/${day}/${year}`,
      localeTime: `${two((hour + 11) % 12 + 1)}${time.slice(2)} ${hour < 12 ? "AM" : "PM"}`,
    });
  };
  Object.assign(prototype, {
    getDay: prototype.getUTCDay,
    getTimezoneOffset() { return Number.isNaN(getTime.call(this)) ? NaN : 0; },
    getYear() { return getUTCFullYear.call(this) - 1900; },
    setYear(given) {
      const year = Math.trunc(given);
      return setUTCFullYear.call(this, year >= 0 && year < 100 ? year + 1900 : year);
    },
    toString: shown((it) => `${it.date} ${it.time}`),
    toDateString: shown((it) => it.date),
    toTimeString: shown((it) => it.time),
    toLocaleString: shown((it) => `${it.localeDate}, ${it.localeTime}`),
    toLocaleDateString: shown((it) => it.localeDate),
    toLocaleTimeString: shown((it) => it.localeTime),
  });
  // Outside the ISO format the last zone wins, so one in front is only a default.
  const withZone = (text) => !/^(\d{4}|[+-]\d{6})(-\d\d){0,2}(T|$)/.test(text) ? `UTC ${text}`
    : /T[\d:.,]*$/.test(text) ? `${text}Z` : text;
  const parseInUtc = (text) => parse(withZone(`${text}`));
  const toPrimitive = prototype[Symbol.toPrimitive];
  const timeOf = (given) => {
    const value = Object(given) !== given || given instanceof Native ? given
      : given[Symbol.toPrimitive] ? given[Symbol.toPrimitive]("default") : toPrimitive.call(given, "number");
    if (Object(value) === value) return getTime.call(value);
    return typeof value === "string" ? parseInUtc(value) : value;
  };
  Object.assign(Native, { now, parse: parseInUtc });
  return prototype.constructor = new Proxy(Native, {
    apply: () => new Native(now()).toString(),
    construct: (_, args, target) =>
      Reflect.construct(Native, [args.length > 1 ? UTC(...args) : args.length ? timeOf(args[0]) : now()], target),
  });
}"#;
