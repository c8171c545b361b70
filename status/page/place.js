// What is on view lives in the address alone, so that links, reloads and Back all agree with the page.

/** @typedef {Partial<Record<"q" | "name" | "pipeline" | "id" | "span" | "field", string>>} Place */

/** @returns {Place} */
export const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Record<string, string | undefined>} values */
export const query = (values) => new URLSearchParams(Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))).toString();

/** @param {Place} changes undefined removes a part */
export const link = (changes) => `#${query({ ...here(), ...changes })}`;

/**
 * The parts that name a device, and with no device, those that close it. A name or an id may be empty.
 * @param {Place} device
 * @returns {Place}
 */
export const naming = ({ name, pipeline, id }) => ({ name, pipeline, id: pipeline === undefined ? undefined : id ?? "" });

/** @param {Place} changes that Back will undo */
export function go(changes) {
  location.hash = link(changes);
}

/** @param {Place} changes that are too slight for a step of Back */
export function adjust(changes) {
  location.replace(link(changes));
}
