package storage

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLatencyBucketsAreWithinThreePercent(t *testing.T) {
	for ms := 0.001; ms < math.MaxInt32; ms *= 1.013 {
		bucket := LatencyBucket(ms)
		require.InEpsilon(t, ms, BucketMS(bucket), 0.03)
		require.Equal(t, bucket, BucketFrom(BucketStart(bucket)), "a bar's edge selects its own bucket")
	}
}
