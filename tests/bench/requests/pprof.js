// Reads as much of a pprof file as the score needs.

function reader(bytes) {
  let at = 0;
  return {
    isDone: () => at >= bytes.length,
    take: (size) => bytes.subarray(at, at += size),
    varint() {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        value += (bytes[at] & 127) * scale;
        if (bytes[at++] < 128) return value;
      }
    },
  };
}

// The values of a message, by field number.
function fieldsOf(bytes) {
  const fields = {};
  for (const input = reader(bytes); !input.isDone();) {
    const tag = input.varint();
    (fields[tag >> 3] ??= []).push(tag % 8 === 0 ? input.varint() : input.take(input.varint()));
  }
  return fields;
}

function packed(bytes) {
  const values = [];
  for (const input = reader(bytes); !input.isDone();) values.push(input.varint());
  return values;
}

// Each sample's count, the names of its functions, and its labels.
module.exports = function samplesOf(file) {
  const { 2: samples, 4: locations, 5: functions, 6: texts } = fieldsOf(file);
  const text = (index = [0]) => texts[index[0]].toString();
  const names = new Map(functions.map(fieldsOf).map((each) => [each[1][0], text(each[2])]));
  const nameAt = new Map(locations.map(fieldsOf).map((each) => [each[1][0], names.get(fieldsOf(each[4][0])[1][0])]));
  return samples.map(fieldsOf).map((sample) => ({
    count: packed(sample[2][0])[0],
    functions: packed(sample[1][0]).map((id) => nameAt.get(id)),
    labels: Object.fromEntries(sample[3].map(fieldsOf).map((label) => [text(label[1]), text(label[2])])),
  }));
};
