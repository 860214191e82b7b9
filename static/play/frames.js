// JavaScript moves an object's whole-number keys to the front, which would turn a scale of
// -1, 0, 1 into 0, 1, -1. Such keys get a mark before parsing, and `inOrder` takes it off.

export const parseFrame = (json) => JSON.parse(json.replace(/([{,]\s*")(#*\d+":)/g, "$1#$2"));

/** The [key, value] pairs of an object from a frame, in the order in which they were sent. */
export const inOrder = (object) =>
  Object.entries(object).map(([key, value]) => [key.replace(/^#(?=#*\d+$)/, ""), value]);
