// Package findings says what calls mean: which failures have one cause, whether a difference is more than chance, and
// whether a problem is open, fixed or back.
//
// Its functions are pure. They take counts and give fields, and know nothing of a store, a page or a sentence.
package findings
