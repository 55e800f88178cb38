package render

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// withDeclarationsApart moves out of an output's objects those that are the other tool's own.
func withDeclarationsApart(app App, output *Output) (*Output, error) {
	if app.Spec.Recipe == nil {
		return output, nil
	}
	tool := app.Spec.Recipe.Tool
	all := output.Objects
	output.Objects = nil
	var installation, accessories []string
	for _, o := range all {
		switch tool.RoleOf(o.Content()) {
		case recipe.Ordinary:
			output.Objects = append(output.Objects, o)
		case recipe.Installation:
			installation = append(installation, o.Kind+" "+o.Name)
		case recipe.Accessory:
			accessories = append(accessories, o.Kind+" "+o.Name)
		case recipe.Unknown:
			return nil, fmt.Errorf("%s: %s has no kind %s in %s; check the spelling of both", o.Position, tool, o.Kind, o.Group)
		case recipe.Declaration:
			if refusal := app.OutOfBounds(o.GroupKind(), cmp.Or(o.Namespace, app.Spec.Namespace, "default"), o.Name); refusal != "" {
				return nil, fmt.Errorf("%s: %s %s: %s", o.Position, o.Kind, o.Name, refusal)
			}
			if o.Namespace != "" && !output.Guessed && validation.IsDNS1123Label(o.Namespace) != nil {
				return nil, fmt.Errorf("%s: %s %s: its namespace is no valid name; use up to 63 lower-case letters, digits and -", o.Position, o.Kind, o.Name)
			}
			output.Declarations = append(output.Declarations, o)
		}
	}
	output.LeftOut = len(all) - len(output.Objects)
	if installation != nil {
		notice := fmt.Sprintf("%s's own installation is left out: %s", tool, wording.FirstFew(installation))
		output.Notices = append(slices.Clip(output.Notices), notice)
	}
	if accessories != nil {
		notice := fmt.Sprintf("what only %s would act on is left out, and has no effect: %s", tool, wording.FirstFew(accessories))
		output.Notices = append(slices.Clip(output.Notices), notice)
	}
	return output, nil
}
