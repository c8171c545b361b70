// Package windows is the window operator: it puts each key's readings in windows, and fires them.
//
// As in Flink, an Assigner says which windows a reading belongs to, a trigger says when one fires before its
// end, and the watermark ends it. A window includes its start and excludes its end, so a reading stamped
// 10:01:00 opens the 10:01 minute. Some words are weir's own:
//
//   - A pane is one window of one key, while it is held. Its contents are accumulated, rows, counted or ranked.
//   - Slices are the pieces between the edges of overlapping windows, which share them in place of panes.
//   - A preview is a result that silence causes. It changes nothing, and the next firing overwrites it.
//   - A closed window is kept for a while, and is then gone: to history, from where a late reading reopens it.
//   - A supplement is a pane for a window that history has dropped. Its result goes to a point of its own.
//   - A window is stray while it has only readings whose times are doubted.
//
// The parts of the operator are layered, and each uses only those before it: publisher, firer, retention,
// archive, paneStore, placement, closer, Operator.
package windows
