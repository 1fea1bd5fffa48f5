package storage

import "math"

// Each bucket is this much wider than the one before, so its middle is within 2% of all that it holds.
const bucketGrowth = 1.04

// LatencyBuckets is the number of buckets. The last takes all that lasts more than about a month.
const LatencyBuckets = 732

// LatencyBucket returns the bucket of a duration. Bucket 0 holds what is under a microsecond.
func LatencyBucket(ms float64) int {
	if ms < 0.001 {
		return 0
	}
	return min(1+int(math.Log(ms*1000)/math.Log(bucketGrowth)), LatencyBuckets-1)
}

// BucketStart returns the least duration of a bucket.
func BucketStart(bucket int) float64 {
	if bucket == 0 {
		return 0
	}
	return threeDigits(math.Pow(bucketGrowth, float64(bucket-1)) / 1000)
}

// BucketFrom returns the bucket whose start is nearest to a duration.
func BucketFrom(ms float64) int { return LatencyBucket(ms * math.Sqrt(bucketGrowth)) }

// BucketMS returns the duration that stands for a bucket.
func BucketMS(bucket int) float64 {
	if bucket == 0 {
		return 0
	}
	return threeDigits(math.Pow(bucketGrowth, float64(bucket)-0.5) / 1000)
}

// threeDigits rounds a duration, but never to less than whole milliseconds.
func threeDigits(ms float64) float64 {
	scale := math.Pow(10, max(0, 2-math.Floor(math.Log10(ms))))
	return math.Round(ms*scale) / scale
}

// Histogram counts durations. It has the buckets that are not empty, in ascending order.
type Histogram []Bucket

// Bucket is the number of durations that have one LatencyBucket.
type Bucket struct {
	Index int
	Count int64
}

func (h Histogram) total() (n int64) {
	for _, b := range h {
		n += b.Count
	}
	return n
}

// percentile returns, in milliseconds, the least duration that p percent of all do not exceed.
func (h Histogram) percentile(p int64) float64 {
	rank := (h.total()*p + 99) / 100
	for _, b := range h {
		if rank -= b.Count; rank <= 0 {
			return BucketMS(b.Index)
		}
	}
	return 0
}
