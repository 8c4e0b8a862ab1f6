/** Times of day, in the zone of the machine that made the page. Each text is empty if the recording has no clock. */
export class Clock {
  constructor(data) {
    this.data = data;
  }

  #read(time) {
    const { seconds, nanoseconds, zones } = this.data;
    const unixMs = seconds * 1000 + Math.floor((nanoseconds + time) / 1e6);
    const zone = zones.findLast(({ since }) => since * 1000 <= unixMs) ?? zones[0];
    const [date, hour] = new Date(unixMs + zone.offset * 1000).toISOString().split(/[TZ]/);
    return { date, hour, zone: zone.name };
  }

  text(time) {
    if (!this.data) return '';
    const { hour, zone } = this.#read(time);
    return `${hour} ${zone}`;
  }

  datedText(time) {
    return this.data ? `${this.#read(time).date} ${this.text(time)}` : '';
  }

  rangeText(from, to) {
    if (!this.data) return '';
    const [first, last] = [this.#read(from), this.#read(to)];
    if (first.date !== last.date) return `${this.datedText(from)} to ${this.datedText(to)}`;
    return `${first.zone === last.zone ? first.hour : this.text(from)} to ${this.text(to)}`;
  }
}
