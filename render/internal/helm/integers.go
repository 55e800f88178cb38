package helm

import "fmt"

// AsInFile makes floats of the numbers among some values, in place, as helm has those of a values file.
func AsInFile(values map[string]any) map[string]any {
	rewriteLeaves("", values, func(_ string, leaf any) any {
		if number, isInteger := leaf.(int64); isInteger {
			return float64(number)
		}
		return leaf
	})
	return values
}

// IntegersIn returns what a Release needs to keep those that --set has made.
func IntegersIn(values map[string]any) map[string]int64 {
	integers := map[string]int64{}
	rewriteLeaves("", values, func(place string, leaf any) any {
		if number, isInteger := leaf.(int64); isInteger {
			integers[place] = number
		}
		return leaf
	})
	return integers
}

func restoreIntegers(values map[string]any, integers map[string]int64) {
	if len(integers) == 0 {
		return
	}
	rewriteLeaves("", values, func(place string, leaf any) any {
		if number, isInteger := integers[place]; isInteger {
			return number
		}
		return leaf
	})
}

func rewriteLeaves(place string, node any, rewrite func(place string, leaf any) any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = rewriteLeaves(fmt.Sprintf("%s%q", place, key), child, rewrite)
		}
	case []any:
		for i, item := range node {
			node[i] = rewriteLeaves(fmt.Sprintf("%s[%d]", place, i), item, rewrite)
		}
	default:
		return rewrite(place, node)
	}
	return node
}
