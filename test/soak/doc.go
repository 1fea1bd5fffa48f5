// Package soak runs the built collector through a seeded mix of kills, reloads and a full disk, and keeps a ledger of
// every event. It needs Linux. Power failures are not tested.
//
// TestSoak runs configs/gateway.yaml, with outages of the API too. Every acknowledged event must arrive, and every
// refused one must be counted. TestLocalSoak runs configs/local.yaml with a spool. The explorer must end with every
// event that was acknowledged or spooled.
//
// The flags' defaults give the short form, which CI runs. make soak gives the long one, and takes other flags:
//
//	make soak SOAK='-seed 7 -events 50000 -kills 10 -reloads 5'
package soak
