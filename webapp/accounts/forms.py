from django import forms

from webapp.accounts.models import Role, User


class NewUserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "role"]


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int)
