--  A package with overloaded procedures. Each is called once.
procedure Simulate is
   package Grid is
      procedure Step (Amount : Integer);
      procedure Step (Amount : Float);
   end Grid;

   package body Grid is
      Total : Integer := 0;

      procedure Step (Amount : Integer) is
      begin
         Total := Total + Amount;
      end Step;

      procedure Step (Amount : Float) is
      begin
         Total := Total + Integer (Amount);
      end Step;
   end Grid;
begin
   Grid.Step (1);
   Grid.Step (2.0);
end Simulate;
